"""How `flow` describes whole bodies, and poses them again."""
