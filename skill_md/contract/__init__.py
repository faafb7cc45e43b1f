"""SKILL.md text -> a frozen Contract and findings. Pure."""
