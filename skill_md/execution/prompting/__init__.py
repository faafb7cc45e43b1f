"""Skills that the LLM runs: a contract with a Prompt section, and a free-form Agent Skill."""
