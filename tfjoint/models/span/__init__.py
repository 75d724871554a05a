"""The network that finds spans in raw text and relates them: the `cnn` preset."""
