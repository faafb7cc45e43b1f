"""Runs a skill whose values are complete."""
