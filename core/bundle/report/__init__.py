"""Renders the bundle's report, an HTML page that needs no other file."""
