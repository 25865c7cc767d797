"""Turns a snapshot into findings, with pure functions."""
