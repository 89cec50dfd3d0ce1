"""Changing a history by other means than a sync: forget, merge, and moving old tool output out."""
