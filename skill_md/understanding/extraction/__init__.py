"""Reads a skill's values from a message, with code alone."""
