"""Models that give each clip a number, such as a clinical score."""
