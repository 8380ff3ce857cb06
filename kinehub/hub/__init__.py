"""Versioned storage and downloads."""
