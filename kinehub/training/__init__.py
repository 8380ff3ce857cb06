"""The one training loop for networks."""
