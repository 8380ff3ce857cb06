"""Work on batches of clips, in this process, on several cores or on a cluster."""
