"""What a push does to clips before they leave the machine."""
