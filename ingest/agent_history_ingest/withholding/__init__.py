"""What is excluded or was forgotten, and the one rule for keeping it out."""
