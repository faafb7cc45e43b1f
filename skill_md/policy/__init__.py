"""The rules that every entry point shares: which values a skill runs on, when it may write, and what may be kept."""
