"""Turns what was found in a log into redacted records."""

from collections.abc import Iterable

from bootmedic.core.model.finding import Value
from bootmedic.core.model.logs import Clue, ErrorLevel, Hit, Line, Proof
from bootmedic.core.model.rule import LogRule
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.signatures import quoting
from bootmedic.core.signatures.log_reading import Key, LogReading, text_of
from bootmedic.core.signatures.patterns import captured
from bootmedic.core.signatures.rulebook import Rulebook, span_in
from bootmedic.core.signatures.tally import Tally
from bootmedic.core.signatures.templates import template_of
from bootmedic.core.sources.records.joining import Record

_LONGEST_REDACTED = 64 << 10
_LONGEST_VALUE = 120
_MOST_UNKNOWN = 8


class Results:
    """Builds one log's records. It redacts text before cutting it, so secrets are still whole."""

    def __init__(self, reading: LogReading, rulebook: Rulebook, redactor: Redactor) -> None:
        self._reading = reading
        self._rules = rulebook.rules
        self._redactor = redactor

    def hits(self) -> tuple[Hit, ...]:
        return tuple(
            self._hit(key, tally, self._rules[key[0]])
            for key, tally in self._reading.hits.items()
            if key[0] not in self._reading.ruled_out
        )

    def unknown(self) -> tuple[Hit, ...]:
        """Return the likeliest few unknown errors: the gravest, the recurring, the latest."""
        unresolved = [each for each in self._reading.unknown.items() if not each[1].succeeded]
        unresolved.sort(key=lambda e: (e[1].gravity, e[1].streak > 2, e[1].last.head.number))
        return tuple(self._hit(key, tally, None) for key, tally in unresolved[-_MOST_UNKNOWN:])

    def clues(self) -> tuple[Clue, ...]:
        return tuple(
            Clue(name, n, self._line(record), self._values([self._rules[name].requires[n]], record))
            for (name, n), record in self._reading.clues.items()
        )

    def proofs(self) -> tuple[Proof, ...]:
        proofs = self._reading.proofs.items()
        return tuple(Proof(*reached, self._line(record)) for reached, record in proofs)

    def _hit(self, key: Key, tally: Tally, rule: LogRule | None) -> Hit:
        last = self._line(tally.last, rule, tally.unit)
        cleared = tally.cleared or (None if rule and rule.lasting else tally.succeeded)
        return Hit(
            rule.id if rule else template_of(last.text),
            tally.count,
            Line(tally.first.head.number, "", tally.began),
            last,
            Line(cleared.head.number, "", self._reading.time_of(cleared)) if cleared else None,
            host=self._redactor.text(key[1][:253]) if key[1] else None,
            values=self._values((*rule.patterns, *rule.captures), tally.last) if rule else (),
            gravity=tally.gravity,
            ended_unit=bool(tally.unit) and tally.gravity is ErrorLevel.FATAL,
            streak=tally.streak,
            streak_seconds=tally.streak_seconds,
            pause_seconds=tally.pause_seconds,
        )

    def _line(self, record: Record, rule: LogRule | None = None, unit: str = "") -> Line:
        head, message = record.head, record.message or record.head.raw.strip()
        if record.last_error:
            message = f"{record.last_error.message} | {message}"
        elif unit and not record.failed_unit:
            message += f" | {unit}.service failed"
        elif head.program and not record.failed_unit:
            message = f"{head.program}: {message}"
        shown = quoting.compacted(self._redactor.whole(message[:_LONGEST_REDACTED]))
        long = rule and len(shown) > quoting.LONGEST
        match = span_in(rule, shown.encode("latin-1", "replace")) if rule and long else None
        return Line(head.number, quoting.shortened(shown, match), self._reading.time_of(record))

    def _values(self, patterns: Iterable[str], record: Record) -> tuple[Value, ...]:
        if not (naming := [pattern for pattern in patterns if "(?P<" in pattern]):
            return ()
        redacted = self._redactor.whole(text_of(record).decode(errors="replace"))
        values = captured(naming, redacted.encode()).items()
        return tuple(Value(name, text) for name, text in values if len(text) <= _LONGEST_VALUE)
