"""What the readers share: text tables, keypoint lists, and the `Recording` that each returns."""
