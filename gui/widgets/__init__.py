"""Provides the building blocks that every part of the window shares."""
