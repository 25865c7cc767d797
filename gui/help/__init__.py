"""Shows the manual and the About box, without a network."""
