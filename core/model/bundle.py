"""Describes what goes into a support bundle, and what the bundle says of itself."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bootmedic.core.wording import listing


class Depth(StrEnum):
    """How much of each host's logs a bundle takes."""

    QUICK = "quick"  # the end of each log
    STANDARD = "standard"  # what the installer's own gather takes
    FULL = "full"  # earlier boots too


@dataclass(frozen=True, slots=True)
class Request:
    """What the user wants in a bundle."""

    hosts: tuple[str, ...] | None = None  # None: the usual ones
    depth: Depth = Depth.STANDARD
    obfuscate: bool = False
    words: tuple[str, ...] = ()  # of the user's own, to be given aliases too
    description: str = ""
    case_number: str = ""
    without: tuple[str, ...] = ()  # patterns of the files to leave out
    attach_log: bool = False  # bootmedic's own lines about this case


@dataclass(frozen=True, slots=True)
class Redaction:
    """One place in a file where a secret was masked."""

    line: int  # in the redacted file
    kind: str  # such as "private key"; never any of the secret


@dataclass(frozen=True, slots=True)
class Member:
    """One file of a bundle."""

    path: str  # below the bundle's top folder
    size: int
    sha256: str
    redactions: int = 0


@dataclass(frozen=True, slots=True)
class Missing:
    """Something that a bundle lacks, and why."""

    what: str
    why: str
    host: str | None = None
    by_choice: bool = False  # left out on purpose, so the bundle is still whole

    @property
    def label(self) -> str:
        return (
            f"{self.what} ({self.host})" if self.host and self.host not in self.what else self.what
        )


@dataclass(frozen=True, slots=True)
class Manifest:
    """A bundle's account of its making, its files and what it lacks."""

    version: int
    made_by: str
    made_at: datetime
    depth: Depth = Depth.STANDARD
    obfuscated: bool = False
    description: str = ""
    case_number: str = ""
    members: tuple[Member, ...] = ()
    missing: tuple[Missing, ...] = ()

    @property
    def whole(self) -> bool:
        return all(missing.by_choice for missing in self.missing)

    @property
    def shortfall(self) -> list[str]:
        """List what could not be collected, each with the hosts that lack it."""
        hosts: dict[str, list[str]] = {}
        for each in self.missing:
            if not each.by_choice:
                hosts.setdefault(each.what, []).extend(filter(None, [each.host]))
        return [f"{what} ({listing(names)})" if names else what for what, names in hosts.items()]


class HostStage(StrEnum):
    """How far collecting from one host has come."""

    WAITING = "waiting"
    COLLECTING = "collecting"
    WHOLE = "whole"
    PARTIAL = "partial"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class HostProgress:
    """One row of the progress display."""

    stage: HostStage = HostStage.WAITING
    detail: str = ""  # what is being fetched, or why it could not be
    size: int = 0
