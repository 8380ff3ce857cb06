"""The pretrained encoder: from any skeleton to one vector for each clip."""
