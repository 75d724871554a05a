"""The spans and pairs of `cnn` over a fine-tuned BERT encoder: the `transformer` preset."""
