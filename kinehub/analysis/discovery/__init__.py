"""Search by example, and the actions in recordings without labels."""
