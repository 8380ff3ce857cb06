"""How clips are held as Arrow tables."""
