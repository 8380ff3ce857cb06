"""Datasets by name, and recordings from files."""
