"""Loads the rule files, and finds their patterns in logs."""
