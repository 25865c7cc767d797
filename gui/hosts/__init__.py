"""Shows the Hosts page."""
