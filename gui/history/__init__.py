"""Shows the History page."""
