"""Byte streams, and what runs over them: sockets, proxies, TLS and HTTP."""
