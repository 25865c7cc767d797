"""Asks the user questions, without blocking the event loop."""
