from datetime import UTC, datetime

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview import timeline
from bootmedic.core.logview.levels import Level
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.logs.data import MemoryData

NOW = datetime(2024, 1, 2, tzinfo=UTC)


def events(kind, *lines):
    data = MemoryData("\n".join(lines).encode)
    return timeline.events_of(LogFile(kind, kind, kind), data, Redactor(), NOW, CancelToken())


def test_hosts_merge_in_the_order_of_time_with_repeats_folded():
    installer = events(
        LogKind.INSTALLER,
        'time="2024-01-01T12:00:00+02:00" level=info msg="Waiting up to 20m0s for the API"',
        'time="2024-01-01T12:00:01+02:00" level=info msg="Consuming Install Config"',
        'time="2024-01-01T12:20:00+02:00" level=error msg="Get \\"api\\": token=abc123"',
    )
    journal = events(
        LogKind.JOURNAL,
        *(f"Jan 01 10:0{n}:30 node sh[{n}]: Error: attempt {n} failed" for n in range(5)),
        "Error: with no time",
    )
    merged, left_out = timeline.merged([], [installer, journal])
    assert [(event.text, event.count) for event in merged] == [
        ("Waiting up to 20m0s for the API", 1),
        ("sh[0]: Error: attempt 0 failed", 5),
        ('Get "api": token=[redacted]', 1),
    ]
    assert (journal.untimed, left_out) == (1, 0)


def test_limits_drop_warnings_before_errors(monkeypatch):
    monkeypatch.setattr(timeline, "MOST_OF_A_LOG", 2)
    monkeypatch.setattr(timeline, "MOST_EVENTS", 1)
    warnings = [f"W0101 10:00:00.0 1 x.go:1] {word}" for word in ("one", "two", "three")]
    log = events(LogKind.CONTAINER, *warnings, "E0101 11:00:00.0 1 x.go:1] grave")
    merged, left_out = timeline.merged([], [log])
    assert log.partial
    assert ([(event.level, event.text) for event in merged], left_out) == (
        [(Level.ERROR, "grave")],
        2,
    )
