"""Judges what the inspections of the hosts found: as checks, and as findings across hosts."""
