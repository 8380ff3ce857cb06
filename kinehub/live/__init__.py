"""Watching a camera, or a video or recording as it plays, on a page in the browser."""
