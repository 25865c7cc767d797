"""Defines the requests and replies of the practice cluster's HTTPS servers."""

from dataclasses import dataclass

Reply = tuple[int, bytes]  # the status and the body


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    body: bytes
    authenticated: bool  # by a client certificate
