"""The export for TF Serving, and ways to use it."""
