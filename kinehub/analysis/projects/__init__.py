"""Projects: a user's recordings in the store, added to over weeks, on their way to a dataset, a model and measures."""
