"""Representations of clips, and what they tell apart."""
