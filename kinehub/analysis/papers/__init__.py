"""Each paper's experiments, on any dataset."""
