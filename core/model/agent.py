"""Describes an agent-based install: the hosts that it expects, and what its API says of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bootmedic.core.model.finding import Value
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.rule import LogRule
from bootmedic.core.model.safe_text import Name

AGENT_PORT = 8090
CLUSTERS_PATH = "/api/assisted-install/v2/clusters?with_hosts=true"

HOST_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAC = re.compile(r"[0-9a-f]{2}(?::[0-9a-f]{2}){5,19}")  # InfiniBand's have twenty bytes


@dataclass(frozen=True, slots=True)
class DeclaredHost:
    """A host that the config lists. `name` is its name in the case, if it is one of the hosts."""

    name: Name
    role: Role
    hostname: str | None = None  # None if the config leaves that to DHCP
    macs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class AgentConfig:
    """What the files of an agent-based install say of its hosts."""

    rendezvous: str | None = None  # the address
    hosts: tuple[DeclaredHost, ...] = ()


@dataclass(frozen=True, slots=True)
class Validation:
    """One of the service's checks that has not passed."""

    id: str
    category: str
    status: str
    message: str

    @property
    def failed(self) -> bool:
        """Return whether it is a fault. Otherwise the service could not tell."""
        return self.status == "failure"


@dataclass(frozen=True, slots=True)
class AgentHost:
    """A host that has registered. It has no name or address until it has sent its inventory."""

    id: str
    status: str
    status_info: str = ""
    hostname: str = ""
    role: Role | None = None  # None until the service has chosen one
    macs: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    registered_at: datetime | None = None  # by the rendezvous host's clock
    stage: str = ""
    stage_info: str = ""
    stage_overdue: bool = False
    validations: tuple[Validation, ...] = ()
    validations_passed: int = 0


class ApiState(StrEnum):
    """How the question to the rendezvous host's API ended."""

    ANSWERED = "answered"
    NO_CLUSTER = "no-cluster"  # it runs, and has not been given the config yet
    OTHER_CLUSTER = "other-cluster"
    REJECTED = "rejected"  # the token, or the lack of one
    NOT_LISTENING = "not-listening"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class AgentReport:
    """What the API on the rendezvous host said."""

    host: Name
    state: ApiState = ApiState.UNKNOWN
    detail: str = ""  # why there is no answer
    log_line: int = 0  # the installer's last word of the hosts, when this was asked
    answered_at: datetime | None = None  # by the rendezvous host's clock
    created_at: datetime | None = None  # likewise
    status: str = ""
    status_info: str = ""
    validations: tuple[Validation, ...] = ()
    validations_passed: int = 0
    hosts: tuple[AgentHost, ...] = ()


@dataclass(frozen=True, slots=True)
class KnownMessage:
    """A message of the API that a log rule knows, with the values that the rule captures."""

    message: str
    rule: LogRule
    values: tuple[Value, ...] = ()


def canonical_mac(text: str) -> str | None:
    mac = text.strip().lower().replace("-", ":")
    return mac if _MAC.fullmatch(mac) else None


def same_name(one: str | None, other: str | None) -> bool:
    """Return whether two host names are the same, where one may lack its domain."""
    if not (one and other):
        return False
    short, long = sorted((one.lower(), other.lower()), key=len)
    return short in (long, long.partition(".")[0])


def declaration_of(declared: Sequence[DeclaredHost], host: AgentHost) -> DeclaredHost | None:
    """Return the config's entry for a host. The installer goes by the MAC address alone."""
    by_mac = (each for each in declared if set(each.macs) & set(host.macs))
    by_name = (each for each in declared if same_name(each.hostname, host.hostname))
    return next(by_mac, None) or next(by_name, None)


def host_of(hosts: Sequence[Host], declared: DeclaredHost | None, agent: AgentHost) -> Host | None:
    """Return the case's host that is this machine: by address, else by MAC, else by name."""
    nodes = [host for host in hosts if host.role.is_node]
    by_address = (h for h in nodes if any(a.address in agent.addresses for a in h.addresses))
    by_mac = (h for h in nodes if declared and h.name == declared.name)
    # A namesake at another address is another machine: the service reports such a pair.
    free = (h for h in nodes if h.guessed or not h.addresses or not agent.addresses)
    by_name = (h for h in free if same_name(h.full_name or h.name, agent.hostname))
    return next(by_address, None) or next(by_mac, None) or next(by_name, None)
