"""The stored datasets and models: what is there, where it came from, and its removal."""
