"""Defines the frozen records, which hold no secrets, do no I/O and are safe across threads."""
