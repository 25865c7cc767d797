"""Runs file transfers, tunnels and the export to OpenSSH."""
