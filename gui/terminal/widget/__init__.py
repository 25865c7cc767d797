"""Defines the terminal widget, which knows nothing of SSH."""
