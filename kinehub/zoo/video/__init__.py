"""Models from video to markers."""
