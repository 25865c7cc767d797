"""Fills the window while no case is open."""
