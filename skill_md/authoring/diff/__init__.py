"""What an edit changes, in meaning and in behaviour. No tool code is imported, and no LLM is asked."""
