"""Guides the user, one decision a page, from choosing the folder to saving the bundle."""
