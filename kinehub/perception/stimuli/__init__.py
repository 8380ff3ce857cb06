"""What participants see: moving dots and point lights."""
