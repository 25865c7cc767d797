"""The record of what bootmedic did on a cluster."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bootmedic.core.wording import route_label

IN_DEBUG_POD = ("a debug pod",)  # the route of what ran in one


class Purpose(StrEnum):
    """Why bootmedic logged in."""

    DIAGNOSIS = "diagnosis"
    JUMP = "jump"
    TERMINAL = "terminal"
    COMMAND = "command"
    TRANSFER = "file transfer"
    TUNNEL = "tunnel"
    BUNDLE = "support bundle"
    LOGS = "following a log"
    HOST_KEY = "host key review"
    DIRECTORY = "install directory"


@dataclass(frozen=True, slots=True)
class Login:
    """One login that bootmedic made to a host."""

    time: datetime
    host: str
    address: str
    user: str
    purpose: str  # text, so that a record from a newer bootmedic still reads
    route: tuple[str, ...] = ()
    key: str | None = None  # its fingerprint; None for a password alone
    methods: tuple[str, ...] = ("publickey",)

    @property
    def route_label(self) -> str:
        return route_label(self.route)

    @property
    def without_ssh(self) -> bool:
        """Return whether this went through a debug pod, which never marks a node as accessed."""
        return self.route == IN_DEBUG_POD

    @property
    def proof(self) -> str:
        typed = any(method != "publickey" for method in self.methods)
        return " + ".join(filter(None, (self.key, "password or code" if typed else "")))
