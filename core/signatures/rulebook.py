"""Compiles all the rules, and decides which of them a record matches."""

import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.rule import LAST_RESORT, NO_DOUBT, LogRule, RuleKind
from bootmedic.core.signatures.literals import literals_of
from bootmedic.core.signatures.markers import COMPLETIONS, SIGNS, Marker, Reached
from bootmedic.core.signatures.patterns import any_of, which_of
from bootmedic.core.signatures.rule_files import BUILT_IN, read_folder

# After the mirrors' errors comes the original registry's, which a mirrored cluster never reaches.
_MIRRORS = b"Mirrors also failed: ["
_AFTER_MIRRORS = re.compile(rb"\]\): .*")
_PRECEDENCE = {RuleKind.NOISE: 3, RuleKind.CAUSE: 2, RuleKind.SYMPTOM: 1, RuleKind.ROUTINE: 0}
_compiling = threading.Lock()


class _Field(Enum):
    PATTERNS = auto()
    CLEARED_BY = auto()
    UNLESS_FOUND = auto()


@dataclass(slots=True)
class Judgement:
    """The rules and markers that one record matches."""

    rule: LogRule | None = None  # the one that it belongs to
    otherwise: LogRule | None = None  # its rule, should the first lack what it `requires`
    cleared: list[LogRule] = field(default_factory=list)
    ruled_out: list[LogRule] = field(default_factory=list)
    clues: list[tuple[LogRule, int]] = field(default_factory=list)
    markers: list[Marker | Reached] = field(default_factory=list)


class Rulebook:
    """The compiled rules, indexed by their literals."""

    def __init__(self, rules: Sequence[LogRule], warnings: Sequence[FileWarning] = ()) -> None:
        self.rules = {rule.id: rule for rule in rules}  # a later one replaces its namesake
        self.warnings = tuple(warnings)
        groups: list[tuple[tuple[str, ...], LogRule | None, object]] = []
        for rule in self.rules.values():
            groups += (
                (rule.patterns, rule, _Field.PATTERNS),
                (rule.cleared_by, rule, _Field.CLEARED_BY),
                (rule.unless_found, rule, _Field.UNLESS_FOUND),
                *(((pattern,), rule, n) for n, pattern in enumerate(rule.requires)),
            )
        groups += ((marker.value, None, marker) for marker in Marker)
        for table in (COMPLETIONS, SIGNS):
            groups += ((each, None, Reached(m, table is COMPLETIONS)) for m, each in table.items())
        self._groups = groups = [group for group in groups if group[0]]
        self._telling = {
            position
            for position, (_, rule, _) in enumerate(groups)
            if not rule or rule.kind.reported
        }
        sought = (pattern for n in sorted(self._telling) for pattern in groups[n][0])
        self.sought = tuple(dict.fromkeys(sought))
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for position, (patterns, _, _) in enumerate(groups):
            for word in _words(patterns):
                holders[word].append(position)
        self._holders = list(holders.values())
        self._which = which_of(holders)
        self.candidates = any_of(sorted(_words(self.sought)))  # sorted, they share their beginnings

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the user's rules. A worker process compiles them once, with its own."""
        return _compiled, (tuple(rule for rule in self.rules.values() if not rule.built_in), ())

    def tells(self, line: bytes) -> bool:
        """Return whether a line among the `candidates` matches one of the patterns `sought`."""
        return any(_found(self._groups[n][0], line) for n in self._possible(line) & self._telling)

    def _possible(self, text: bytes) -> set[int]:
        """Return the groups of patterns whose literals occur in the text."""
        return {position for n in self._which.Match(text) or () for position in self._holders[n]}

    def judge(self, text: bytes, kind: LogKind, cluster: Cluster | None = None) -> Judgement:
        if (start := text.find(_MIRRORS)) >= 0:
            text = text[:start] + _AFTER_MIRRORS.sub(b"]", text[start:])
        judgement, fitting = Judgement(), []
        for position in sorted(self._possible(text)):
            patterns, rule, role = self._groups[position]
            if not _found(patterns, text):
                continue
            if rule is None:
                assert isinstance(role, Marker | Reached)
                judgement.markers.append(role)
            elif isinstance(role, int):
                judgement.clues.append((rule, role))
            elif role is _Field.CLEARED_BY:
                judgement.cleared.append(rule)
            elif role is _Field.UNLESS_FOUND:
                judgement.ruled_out.append(rule)
            elif _applies(rule, kind, cluster) and not (rule.unless and _found(rule.unless, text)):
                fitting.append(rule)
        judgement.rule = best = _best(fitting, text)
        if best and best.requires:
            judgement.otherwise = _best([rule for rule in fitting if not rule.requires], text)
        if best in judgement.cleared:
            judgement.cleared.remove(best)
        return judgement


def span_in(rule: LogRule, text: bytes) -> tuple[int, int] | None:
    """Return where the rule first matches."""
    found = _found(rule.patterns, text)
    return found.span() if found else None


def _best(fitting: list[LogRule], text: bytes) -> LogRule | None:
    """Choose the weightiest rule, unless it only wraps a reason that another rule knows."""
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    best = max(fitting, key=lambda rule: (_PRECEDENCE[rule.kind], rule.weight))
    if best.kind is not RuleKind.CAUSE or best.weight >= NO_DOUBT or not best.built_in:
        return best
    # A record's first line holds all of it. Its single lines follow, and have other positions.
    whole = text.partition(b"\n")[0]
    _, end = span_in(best, whole) or (0, len(whole))
    inner = [
        rule
        for rule in fitting
        if rule.kind is RuleKind.CAUSE and rule.weight > LAST_RESORT and rule is not best
        if (span := span_in(rule, whole)) and span[0] >= end
    ]
    return _best(inner, text) or best


def _words(patterns: Sequence[str]) -> set[str]:
    return {word for pattern in patterns for word in literals_of(pattern)}


def _found(patterns: tuple[str, ...], text: bytes) -> Any:
    return _compiled_once(patterns).search(text)


@cache
def _compiled_once(patterns: tuple[str, ...]) -> Any:
    return any_of(patterns)


def _applies(rule: LogRule, kind: LogKind, cluster: Cluster | None) -> bool:
    """Return whether a rule fits the log and the cluster. What is unknown fits every rule."""
    if rule.logs and kind is not LogKind.OTHER and kind not in rule.logs:
        return False
    return cluster is None or rule.applies_to(cluster)


@cache
def _built_in() -> tuple[tuple[LogRule, ...], tuple[FileWarning, ...]]:
    warnings: list[FileWarning] = []
    return tuple(read_folder(BUILT_IN, warnings, trusted=True)), tuple(warnings)


@cache
def _compiled(own: tuple[LogRule, ...], warnings: tuple[FileWarning, ...]) -> Rulebook:
    rules, broken = _built_in()
    return Rulebook([*rules, *own], [*broken, *warnings])


def load_rulebook(users_folder: Path | None = None) -> Rulebook:
    warnings: list[FileWarning] = []
    own = tuple(read_folder(users_folder, warnings)) if users_folder else ()
    with _compiling:  # or each host that answers early would compile them all for itself
        return _compiled(own, tuple(warnings))
