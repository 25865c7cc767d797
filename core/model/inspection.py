"""Holds the results of the checks run on a host. A check that could not be run is absent."""

from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.model.host import Role
from bootmedic.core.model.safe_text import Name

API_PORT = 6443
CONFIG_PORT = 22623
LOCAL = "localhost"
# The labels that are looked up under the cluster's domain. The last stands for *.apps.
API, API_INT, APPS = "api", "api-int", "console-openshift-console.apps"


class Answer(StrEnum):
    """The outcome of an HTTPS request that a host made."""

    HTTP = "http"  # of any status
    NO_NAME = "no-name"
    REFUSED = "refused"  # or there is no route
    TIMEOUT = "timeout"
    HUNG_UP = "hung-up"
    PROXY_FAILED = "proxy-failed"


@dataclass(frozen=True, slots=True)
class Lookup:
    """The result of resolving one of the cluster's names on a host."""

    label: str
    addresses: tuple[str, ...] = ()
    timed_out: bool = False


@dataclass(frozen=True, slots=True)
class Probe:
    """The result of one HTTPS request that a host made."""

    target: str  # LOCAL or a label, with a port; or a registry
    answer: Answer
    status: int | None = None
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Disk:
    mount: str
    size: int
    free: int
    inodes: int = 0
    free_inodes: int = 0


@dataclass(frozen=True, slots=True)
class Inspection:
    """The results of all the checks that were run on one host."""

    host: Name
    role: Role
    cluster_host: bool = False  # it runs CoreOS, or holds the files of a node or bootstrap host
    bootstrapped: bool = False  # bootkube has finished on it
    uptime: float | None = None
    clock_offset: float = 0  # the seconds by which it is at least ahead of this computer
    clock_synchronised: bool = False
    addresses: tuple[str, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    ports: tuple[Probe, ...] = ()
    registries: tuple[Probe, ...] = ()
    proxied: bool = False
    disks: tuple[Disk, ...] = ()
    memory: int | None = None
    memory_available: int | None = None
    failed_units: tuple[str, ...] = ()
    etcd_addresses: tuple[str, ...] = ()  # in its peer certificate, apart from loopback

    def lookup(self, label: str) -> Lookup | None:
        return next((lookup for lookup in self.lookups if lookup.label == label), None)

    def port(self, label: str, port: int) -> Probe | None:
        return next((probe for probe in self.ports if probe.target == f"{label}:{port}"), None)

    def serves(self, port: int) -> bool:
        probe = self.port(LOCAL, port)
        return probe is not None and probe.status == 200
