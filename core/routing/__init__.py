"""Finds a route to each host, and records how far every attempt got."""
