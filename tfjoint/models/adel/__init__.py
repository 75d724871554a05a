"""The `adel2017` preset: the network of Adel and Schütze (EMNLP 2017)."""
