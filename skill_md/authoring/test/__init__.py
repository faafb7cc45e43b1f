"""Runs the Tests tables, triggers and Not for lines of a project through its engine."""
