"""A packet's way through a cloud's network, step by step."""

from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.wording import host_port


class PathStage(StrEnum):
    POWER = "power"
    PUBLIC_ADDRESS = "public-address"
    FLOATING_IP = "floating-ip"
    ROUTE = "route-table"
    GATEWAY = "internet-gateway"
    ROUTER = "router"
    PORT = "port"
    ACL = "network-acl"
    GROUPS = "security-groups"
    JUMP_GROUPS = "jump-security-groups"
    JUMP_ACL = "jump-network-acl"

    @property
    def label(self) -> str:
        return _LABELS.get(self) or self.replace("-", " ").capitalize()


_LABELS = {
    PathStage.POWER: "Machine",
    PathStage.FLOATING_IP: "Floating IP",
    PathStage.ACL: "Network ACL",
    PathStage.JUMP_GROUPS: "Jump's groups",
    PathStage.JUMP_ACL: "Jump's ACL",
}


class PathResult(StrEnum):
    PASSED = "passed"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class PathStep:
    gate: PathStage
    passage: PathResult
    detail: str
    resources: tuple[str, ...] = ()  # ids; the one to change comes first
    needs_source: bool = False  # it would be known if the sender's address were


@dataclass(frozen=True, slots=True)
class Path:
    host: str
    origin: str | None  # None is this computer
    address: str
    port: int
    steps: tuple[PathStep, ...]
    source: str | None = None  # the sender's address as the cloud sees it

    @property
    def passage(self) -> PathResult:
        seen = {step.passage for step in self.steps}
        return next(
            (p for p in (PathResult.BLOCKED, PathResult.UNKNOWN) if p in seen), PathResult.PASSED
        )

    @property
    def title(self) -> str:
        return f"From {self.origin or 'this computer'} to {host_port(self.address, self.port)}"
