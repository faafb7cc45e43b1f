"""Moves skills between projects, with their tools and the skills that they use."""
