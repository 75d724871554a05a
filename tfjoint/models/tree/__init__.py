"""The `li2017` preset: BRNN-CNN, which labels the nodes of parse trees (Li et al. 2017)."""
