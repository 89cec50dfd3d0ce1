"""Changing a history by other means than a sync: forget and merge."""
