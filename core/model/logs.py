"""Logs, and what the rules found in them."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum

from bootmedic.core.model.finding import Value
from bootmedic.core.model.host import Role
from bootmedic.core.model.progress import Method, Milestone

INSTALLER_LOG = ".openshift_install.log"  # its id, wherever it was found


class LogKind(StrEnum):
    INSTALLER = "installer"
    JOURNAL = "journal"
    CONTAINER = "container"
    CONSOLE = "console"
    STATUS = "status"  # no stream of events: unit status, service records, operators' conditions
    OTHER = "other"  # loose or pasted text, which may be any of the above
    RESOURCE = "resource"  # Kubernetes objects as JSON or YAML: read, but not scanned


@dataclass(frozen=True, slots=True)
class LogFile:
    """The name, kind and host of one log, without its content."""

    id: str  # its place in the tree of logs, with slashes; unique within a case
    title: str  # how evidence names it, such as "bootstrap: bootkube"
    kind: LogKind
    host: str | None = None  # as its source spells it: a short name, a node's name or an address
    role: Role | None = None
    size: int | None = None
    modified: datetime | None = None  # gives the year to time stamps that lack one
    live: bool = False  # read from a host just now, and can be followed there


@dataclass(frozen=True, slots=True)
class Line:
    """One numbered line of a log."""

    number: int
    text: str
    time: datetime | None = None


class ErrorLevel(IntEnum):
    """How surely a record reports an error."""

    HINT = 0  # its level says that all is well, but its words do not
    WARNING = 1
    ERROR = 2
    FATAL = 3


@dataclass(frozen=True, slots=True)
class Hit:
    """Every record of one log that says the same thing, since that log last showed it cleared."""

    rule: str  # for an error that no rule knows, its template
    count: int
    first: Line
    last: Line
    cleared_at: Line | None = None  # by the rule's own `cleared_by`, or its unit's success
    host: str | None = None  # as the record names it
    values: tuple[Value, ...] = ()
    gravity: ErrorLevel = ErrorLevel.ERROR
    ended_unit: bool = False  # it made its unit fail, which has not been started again
    streak: int = 1  # how many came last without a long pause
    streak_seconds: float = 0
    pause_seconds: float = 0  # the longest within the streak


@dataclass(frozen=True, slots=True)
class Clue:
    """A record that matches one of a rule's `requires`."""

    rule: str
    position: int
    line: Line
    values: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Proof:
    """A log line that proves that a milestone was reached."""

    milestone: Milestone
    just_then: bool  # it was reached at that line, not at some time before
    line: Line


class Tool(StrEnum):
    """A program other than the installer, whose output people send in its place."""

    OC = "oc"
    OC_RELEASE = "oc adm release"
    OC_MIRROR = "oc-mirror"
    COREOS_INSTALLER = "coreos-installer"


@dataclass(frozen=True, slots=True)
class ScannedLog:
    """What the rules found in one log."""

    file: LogFile
    hits: tuple[Hit, ...] = ()
    lines: int = 0
    ended_at: datetime | None = None
    began_at: datetime | None = None
    unknown: tuple[Hit, ...] = ()  # the errors that no rule knows
    clues: tuple[Clue, ...] = ()
    proofs: tuple[Proof, ...] = ()
    method: Method | None = None  # of the install, where the log's programs tell
    tool: Tool | None = None
