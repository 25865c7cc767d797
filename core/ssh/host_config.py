"""Holds the ssh_config settings that apply to one host."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path


class Strictness(IntEnum):
    """Mirrors StrictHostKeyChecking, for new keys alone: a changed one always stops the login."""

    NO = 0
    UNSET = 1
    ASK = 2
    YES = 3


@dataclass(frozen=True, slots=True)
class HostConfig:
    """Says where a host is dialled, who logs in, and how the host's key is checked."""

    hostname: str
    port: int = 22
    user: str = ""
    proxy_jump: str | None = None
    proxy_command: str | None = field(default=None, repr=False)  # it may hold a password
    identity_files: tuple[Path, ...] = ()
    certificate_files: tuple[Path, ...] = ()
    identities_only: bool = False
    host_key_alias: str | None = None
    known_hosts_files: tuple[Path, ...] = ()
    system_known_hosts_files: tuple[Path, ...] = ()
    disabled_known_hosts_files: tuple[Path, ...] = ()  # these can object to a key, not vouch for it
    revoked_keys_files: tuple[Path, ...] = ()
    strictness: Strictness = Strictness.UNSET
    host_key_algorithms: str = ""
    authority_algorithms: str = ""
    least_rsa_bits: int = 0
    connect_timeout: float | None = None
