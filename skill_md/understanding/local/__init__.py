"""The local reader: small fitted networks that read acts, values and asked fields, so that most turns need no LLM."""
