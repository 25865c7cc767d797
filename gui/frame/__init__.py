"""Holds the top-level windows, and the commands and preferences that they share."""
