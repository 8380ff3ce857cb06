"""Generator architectures."""
