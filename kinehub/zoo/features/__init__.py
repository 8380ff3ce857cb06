"""Fixed features of clips, and the linear heads that classify them."""
