"""Synthetic files, laid out as a laboratory's might be, on which the tutorials can be followed."""
