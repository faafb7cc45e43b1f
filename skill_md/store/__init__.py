"""What outlives a process: conversations, answers and the turn log, in SQLite or PostgreSQL."""
