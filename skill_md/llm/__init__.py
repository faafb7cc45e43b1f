"""The LLM, behind one small protocol."""
