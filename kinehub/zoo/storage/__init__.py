"""Models as files, without pickle."""
