"""A Markdown-first skill engine."""
