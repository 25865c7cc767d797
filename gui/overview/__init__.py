"""Shows the Overview page."""
