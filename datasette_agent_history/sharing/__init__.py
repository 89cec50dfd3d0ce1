"""Redacted copies for other people: one session exported, or a history published."""
