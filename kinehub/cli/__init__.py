"""Commands: argument handling only."""
