"""Holds the helpers that the rules about the cluster's API share."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

from bootmedic.core.model.finding import Evidence, Severity
from bootmedic.core.model.kube import KubeReport, Node, Origin, Part, host_of_node
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Snapshot

_MOST_EVIDENCE = 8
_STARTING = timedelta(minutes=30)
_STALE = timedelta(minutes=30)


def read(snapshot: Snapshot, part: Part) -> tuple[KubeReport, Origin] | None:
    """Return the report and a part's origin, or None if that is unread or out of date."""
    report, outcome = snapshot.kube, snapshot.progress.outcome
    origin = report.origin(part) if report else None
    if report is None or origin is None or outcome is Outcome.DESTROYED:
        return None
    overtaken = outcome is Outcome.COMPLETE and origin.log and _older(snapshot, origin, timedelta())
    return None if overtaken else (report, origin)


def is_current(snapshot: Snapshot, origin: Origin) -> bool:
    """Return False if the installer went on for long after these objects were gathered."""
    return not (origin.log and _older(snapshot, origin, _STALE))


def is_installed(snapshot: Snapshot) -> bool:
    done = snapshot.kube is not None and snapshot.kube.installed
    return done or snapshot.progress.outcome is Outcome.COMPLETE


def symptom(snapshot: Snapshot) -> Severity:
    """Return the severity of an unhealthy node or operator: a note while the install runs."""
    progress = snapshot.progress
    running = progress.outcome is Outcome.UNFINISHED and not is_installed(snapshot)
    last = progress.last_logged_at
    early = running and last is not None and snapshot.taken_at - last < _STARTING
    return Severity.NOTE if early else Severity.PROBLEM


def next_step(snapshot: Snapshot, otherwise: str) -> str:
    early = symptom(snapshot) is Severity.NOTE
    return "Wait: that is normal while the install runs." if early else otherwise


def quoted(origin: Origin, lines: Iterable[str]) -> tuple[Evidence, ...]:
    return tuple(Evidence(origin.source, line) for line in islice(lines, _MOST_EVIDENCE))


def name_of(snapshot: Snapshot, node: Node) -> str:
    """Return the node's name as the list of hosts has it."""
    host = host_of_node(snapshot.hosts, node)
    return host.name if host else node.name


def _older(snapshot: Snapshot, origin: Origin, by: timedelta) -> bool:
    last = snapshot.progress.last_logged_at
    return bool(last and origin.seen_at and last - origin.seen_at > by)
