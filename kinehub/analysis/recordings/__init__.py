"""Labels for whole recordings."""
