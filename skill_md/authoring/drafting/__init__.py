"""Drafts a SKILL.md from a function or a description, and holds the draft to `check`."""
