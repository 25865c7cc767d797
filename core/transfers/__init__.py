"""Copies files to and from hosts."""
