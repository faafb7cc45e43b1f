"""The parameter types: find a value in text, normalise it, validate it. Pure."""
