"""Shows the Checks page."""
