"""Matches the records of one log against the rules in order, and counts the results."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from bootmedic.core.log_lines import time_of
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.finding import Concern
from bootmedic.core.model.logs import ErrorLevel, LogKind
from bootmedic.core.model.rule import LogRule, RuleKind
from bootmedic.core.signatures.markers import Marker, Reached
from bootmedic.core.signatures.patterns import captured
from bootmedic.core.signatures.rulebook import Judgement, Rulebook
from bootmedic.core.signatures.tally import Tally
from bootmedic.core.signatures.templates import template_of
from bootmedic.core.sources.records.joining import Record, is_of_unit
from bootmedic.core.sources.records.printing import without_printed

_MOST_TEMPLATES = 200
_MOST_SUBJECTS = 5000  # pairs of a rule and a host
_LONGEST_JUDGED = 64 << 10
_SUBJECTS = ("host", "operator")  # captures by which a rule's hits are kept apart

Key = tuple[str, str, str]  # a rule's id or a template; a host; an operator


class LogReading:
    """The hits, unknown errors, clues and milestones found so far in one log."""

    def __init__(
        self, rulebook: Rulebook, kind: LogKind, cluster: Cluster | None, written: datetime
    ) -> None:
        self.hits: dict[Key, Tally] = {}
        self.unknown: dict[Key, Tally] = {}
        self.clues: dict[tuple[str, int], Record] = {}
        self.proofs: dict[Reached, Record] = {}
        self.ruled_out: set[str] = set()
        self._rulebook = rulebook
        self._kind = kind
        self._cluster = cluster
        self._written = written
        self._by_unit: dict[str, list[Tally]] = {}  # by the program that logged, or its unit

    def time_of(self, record: Record) -> datetime | None:
        return time_of(record.head.raw, self._written)

    def read(self, record: Record, *, suspect: bool = False) -> None:
        """Match one record. With `suspect`, count it even if no rule knows it."""
        judgements = self._judgements(record)
        for judgement in judgements:
            for rule, position in judgement.clues:
                self.clues[rule.id, position] = record
            if not record.printed:
                self._note_recoveries(record, judgement)
        if record.printed:
            return
        tallies = self._count(record, judgements, suspect=suspect and not record.failed_unit)
        if record.failed_unit:
            if words := record.last_error:
                tallies += self._count(words, self._judgements(words), suspect=True)
            elif not tallies:
                tallies = self._count(record, judgements, suspect=True)
            for tally in tallies:
                tally.gravity, tally.unit = ErrorLevel.FATAL, record.failed_unit
            known = self._by_unit.setdefault(record.failed_unit, [])
            known += (tally for tally in tallies if all(tally is not each for each in known))

    def is_unknown(self, record: Record) -> bool:
        return not (record.printed or any(each.rule for each in self._judgements(record)))

    def count_repeats(self, repeats: Iterable[tuple[Record, datetime | None]]) -> None:
        """Count unknown errors in order, each given as a similar record and its own time."""
        keys: dict[int, Key] = {}
        tallies: dict[Key, Tally] = {}
        for record, time in repeats:
            key = keys.get(id(record)) or keys.setdefault(id(record), _unknown_key(record))
            if key not in tallies:
                tallies[key] = Tally(record, record)
            tallies[key].add(record, time)
        # An existing tally wins: its error ended a unit, and it records what became of that unit.
        self.unknown = tallies | self.unknown

    def _count_unknown(self, record: Record, time: datetime | None) -> Tally | None:
        key = _unknown_key(record)
        if key not in self.unknown and len(self.unknown) >= _MOST_TEMPLATES:
            del self.unknown[min(self.unknown, key=self._worth)]
        return self._add(self.unknown, key, record, time)

    def _worth(self, key: Key) -> tuple[int, int]:
        return self.unknown[key].gravity, self.unknown[key].last.head.number

    def _judgements(self, record: Record) -> list[Judgement]:
        """Judge the whole record, or each line if a harmless one would hide the others."""
        whole = self._judge(text_of(record))
        if len(record.entries) > 1 and whole.rule and whole.rule.kind is RuleKind.NOISE:
            single = [self._judge(entry.raw.encode(errors="replace")) for entry in record.entries]
            if any(each.rule is whole.rule for each in single):
                return single
        return [whole]

    def _judge(self, text: bytes) -> Judgement:
        return self._rulebook.judge(text, self._kind, self._cluster)

    def _count(self, record: Record, judgements: list[Judgement], *, suspect: bool) -> list[Tally]:
        rules = [rule for each in judgements for rule in (each.rule, each.otherwise) if rule]
        reported = [rule for rule in rules if rule.kind.reported]
        unknown = all(rule.requires for rule in rules) and (suspect or record.head.level == "fatal")
        if not (reported or unknown):
            return []
        time = self.time_of(record)
        tallies = [self._add(self.hits, _key(rule, record), record, time) for rule in reported]
        if unknown and record.message:
            tallies.append(self._count_unknown(record, time))
        return list(filter(None, tallies))

    def _add(
        self, tallies: dict[Key, Tally], key: Key, record: Record, time: datetime | None
    ) -> Tally | None:
        tally = tallies.get(key)
        if tally and record.head.number <= tally.last.head.number and _same(record, tally.last):
            tally.last = max(tally.last, record, key=lambda each: len(each.entries))
            return tally  # it was reached again, from a later line
        if tally is None or tally.cleared:
            if tally is None and len(tallies) >= _MOST_SUBJECTS:
                return None
            tally = tallies[key] = Tally(record, record)
            known = self._by_unit.setdefault(record.head.program, [])
            known[:] = [*(each for each in known[-_MOST_SUBJECTS:] if not each.cleared), tally]
        tally.add(record, time)
        return tally

    def _note_recoveries(self, record: Record, judgement: Judgement) -> None:
        self.ruled_out.update(rule.id for rule in judgement.ruled_out)
        for rule in judgement.cleared:
            host = _subjects(rule.cleared_by, record).get("host") or _host_in(record)
            for key, tally in self.hits.items():
                if key[0] == rule.id and (not host or key[1] in ("", host)):
                    tally.cleared = tally.cleared or record
        for marker in judgement.markers:
            if isinstance(marker, Reached):
                self.proofs.setdefault(marker, record)
            elif marker is Marker.LOGS_GATHERED:
                for key, tally in self.hits.items():
                    rule = self._rulebook.rules[key[0]]
                    if rule.concerns is Concern.ACCESS and rule.built_in:
                        tally.cleared = tally.cleared or record
            elif marker in (Marker.UNIT_SUCCEEDED, Marker.UNIT_RESTARTED, Marker.REBOOTED):
                self._note_unit(record, marker)

    def _note_unit(self, record: Record, marker: Marker) -> None:
        """Make a unit's errors non-fatal if it runs again, and clear them if it succeeds."""
        unit = captured(marker.value, text_of(record)).get("unit")
        for tally in self._of_unit(unit, _host_in(record)):
            tally.gravity = min(tally.gravity, ErrorLevel.ERROR)
            if marker is Marker.UNIT_SUCCEEDED:
                tally.succeeded = record

    def _of_unit(self, unit: str | None, host: str) -> Iterator[Tally]:
        for name, tallies in self._by_unit.items():
            if unit is None or is_of_unit(name, unit):
                for tally in tallies:
                    other = unit and tally.unit and tally.unit != unit
                    if not other and _host_in(tally.last) in ("", host or _host_in(tally.last)):
                        yield tally


def text_of(record: Record) -> bytes:
    """Return the text to match: the whole record on one line, then each line as written."""
    head = record.head
    text = head.raw
    if len(record.entries) > 1:
        whole = " ".join(" ".join(entry.message for entry in record.entries[1:]).split())
        text = "\n".join((f"{text.rstrip()} {whole}", *(entry.raw for entry in record.entries)))
    return without_printed(text[:_LONGEST_JUDGED], head.level).encode(errors="replace")


def _key(rule: LogRule, record: Record) -> Key:
    subjects = _subjects((*rule.patterns, *rule.captures), record)
    return rule.id, subjects.get("host") or _host_in(record), subjects.get("operator", "")


def _unknown_key(record: Record) -> Key:
    return template_of(record.message), _host_in(record), ""


def _subjects(patterns: tuple[str, ...], record: Record) -> dict[str, str]:
    naming = [each for each in patterns if any(f"(?P<{name}>" in each for name in _SUBJECTS)]
    return captured(naming, text_of(record)) if naming else {}


def _host_in(record: Record) -> str:
    host = record.head.host
    return "" if host.startswith("localhost") else host


def _same(one: Record, other: Record) -> bool:
    """Return False for a different record that was unwrapped from the same line."""
    return one.head.number < other.head.number or one.head.raw == other.head.raw
