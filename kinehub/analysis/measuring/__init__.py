"""Measures of movements, their comparison between groups or conditions, and deviations from a reference."""
