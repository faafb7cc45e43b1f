"""The conversations that went badly, and the edits that would have helped."""
