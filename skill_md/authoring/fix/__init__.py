"""`check --fix`: rewrites what has one plain repair."""
