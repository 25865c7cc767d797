"""Judges an agent-based install: who has registered, who fails a validation, who is stuck."""
