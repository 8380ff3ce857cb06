"""Angles and events of the body."""
