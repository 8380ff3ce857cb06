"""A file per page, each with `show`."""
