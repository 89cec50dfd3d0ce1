"""Questions and invariants: one `.sql` file each, and the registry that puts them on every surface."""
