"""The stored records. A change that old files do not fit needs a new version and a migration."""

from dataclasses import dataclass
from datetime import datetime

from bootmedic.core.model.host import Role
from bootmedic.core.model.wizard_state import WizardState


@dataclass(frozen=True, slots=True)
class AddedHost:
    address: str
    role: Role
    name: str | None = None
    from_option: bool = False  # --bootstrap or --master; giving the option again replaces it


@dataclass(frozen=True, slots=True)
class ClusterSettings:
    jump: str = ""
    key_files: tuple[str, ...] = ()
    hosts: tuple[AddedHost, ...] = ()
    connect: bool | None = None  # the answer to "connect, or files only?"
    node_logins: bool = False  # the user accepts that a login may mark a node
    proxy: str = ""
    cloud_profile: str = ""
    cloud_metadata: bool = False
    approved_endpoints: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RememberedHostKey:
    host: str  # as known_hosts spells it: `address`, or `[address]:port`
    algorithm: str
    fingerprint: str
    confirmed: bool = False  # the user saw it and said yes; version 1 did not record that


@dataclass(frozen=True, slots=True)
class RememberedHostKeys:
    keys: tuple[RememberedHostKey, ...] = ()


@dataclass(frozen=True, slots=True)
class RecentCase:
    path: str
    title: str
    summary: str
    opened_at: datetime


@dataclass(frozen=True, slots=True)
class RecentCases:
    cases: tuple[RecentCase, ...] = ()


@dataclass(frozen=True, slots=True)
class Journeys:
    unfinished: tuple[WizardState, ...] = ()  # newest first


@dataclass(frozen=True, slots=True)
class Alias:
    real: str
    alias: str


@dataclass(frozen=True, slots=True)
class KnownAliases:
    aliases: tuple[Alias, ...] = ()
