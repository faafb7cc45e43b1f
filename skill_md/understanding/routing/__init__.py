"""Message -> the skill that it asks for, and how sure that is. Local: no LLM and no training step."""
