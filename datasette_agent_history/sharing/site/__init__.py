"""A published copy as plain files, from the templates of the served pages."""
