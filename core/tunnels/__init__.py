"""Local ports that lead through a host, and routes exported for OpenSSH."""
