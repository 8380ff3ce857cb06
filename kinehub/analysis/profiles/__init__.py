"""The manner of speed profiles, and the quality of generated ones."""
