"""Each module here adds its commands to the app, and imports what they need only when they run."""
