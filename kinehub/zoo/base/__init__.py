"""What each kind of model shares."""
