"""The loaded skills and their tools."""
