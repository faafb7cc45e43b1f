"""A message -> a skill and its values: code first, then the LLM."""
