"""Defines a log rule. docs/rules.md describes each field."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.finding import Area, Concern, Recovery
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.progress import Phase

LAST_RESORT = 3  # the greatest weight of a rule that knows only the kind of error
NO_DOUBT = 8


class RuleKind(StrEnum):
    """What a match of a log rule means."""

    CAUSE = "cause"
    SYMPTOM = "symptom"  # real, but never enough to name a cause
    NOISE = "noise"  # takes a harmless line away from the other rules
    ROUTINE = "routine"  # no suspect, though another rule may take the line

    @property
    def reported(self) -> bool:
        return self in (RuleKind.CAUSE, RuleKind.SYMPTOM)


@dataclass(frozen=True, slots=True)
class LogRule:
    """A rule that recognises an error in a log, and explains it."""

    id: str
    area: Area
    title: str
    patterns: tuple[str, ...]
    explanation: str = ""
    next_step: str = ""
    command: str = ""
    recovery: Recovery | None = None
    source: str = ""
    kind: RuleKind = RuleKind.CAUSE
    concerns: Concern = Concern.INSTALL
    weight: int = 5
    unless: tuple[str, ...] = ()
    captures: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    unless_found: tuple[str, ...] = ()
    logs: tuple[LogKind, ...] = ()
    platforms: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    fixed_in: str | None = None
    min_count: int = 1
    transient: bool = False
    lasting: bool = False
    cleared_by: tuple[str, ...] = ()
    cleared_after: Phase | None = None
    consequence_of: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    built_in: bool = False

    def applies_to(self, cluster: Cluster) -> bool:
        """Return whether the rule fits the cluster. An unknown platform or release fits all."""
        if self.platforms and cluster.platform and cluster.platform not in self.platforms:
            return False
        if (release := cluster.release) is None:
            return True
        if self.fixed_in and _numbers(cluster.version or "") >= _numbers(self.fixed_in):
            return False
        return _numbers(self.since or "0.0") <= release <= _numbers(self.until or "99.0")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
