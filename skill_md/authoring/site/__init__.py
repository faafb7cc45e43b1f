"""The static catalog that `skill-md docs` writes."""
