"""Scripts that run inside the environments of the pose engines, where kinehub is not installed."""
