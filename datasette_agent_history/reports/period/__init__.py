"""What was done in a period: its figures, which the digest shares, and the report that puts them in words."""
