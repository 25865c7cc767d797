"""Simulates the output of resources/gather.sh on a practice host."""

import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator

from bootmedic.core.export.collect.folder import JOURNAL
from bootmedic.core.export.collect.frames import marker
from bootmedic.core.practice.host_state import state_files
from bootmedic.core.practice.inspection import CONTAINERS, journal_line
from bootmedic.core.practice.world import JournalEntry, Machine

_RECORDED = ("release-image", "bootkube")


def gather_answer(machine: Machine, arguments: list[str]) -> bytes:
    """Return the output of the gather script."""
    pairs = [word.partition("=")[::2] for word in arguments]
    start = marker(dict(pairs).get("token", ""))
    parts = [b"begin gzip 0\n"]
    for path, text in _files(machine, [value for name, value in pairs if name == "unit"]):
        parts += [f"file {path}\n".encode() + gzip.compress(text.encode(), 1), b"end 0\n"]
    return b"".join(start + part for part in (*parts, b"done\n"))


def _files(machine: Machine, units: list[str]) -> Iterator[tuple[str, str]]:
    journal = list(machine.journal)
    by_unit: defaultdict[str, list[JournalEntry]] = defaultdict(list)
    for entry in journal:
        by_unit[entry.unit].append(entry)
    for unit in filter(by_unit.get, _RECORDED):
        pulled = unit == "release-image" and "bootkube" in by_unit
        yield f"services/{unit}.json", _record(by_unit[unit], succeeded=pulled)
    yield "network/ip-addr.txt", f"2: ens5: <UP> mtu 9001\n    inet {machine.private}/24\n"
    yield "network/hostname.txt", f"{machine.hostname}\n"
    for unit in units:
        lines = "".join(journal_line(machine, entry, iso=False) for entry in by_unit[unit])
        yield f"journals/{unit}.log", lines or "-- No entries --\n"
    yield "failed-units.txt", "0 loaded units listed.\n"
    yield from state_files(machine).items()
    own = (entry for entry in journal if not entry.unit.startswith(CONTAINERS))
    yield JOURNAL, "".join(_with_unit(machine, entry) for entry in own)
    for name, entries in by_unit.items():
        if name.startswith(CONTAINERS):
            identity = hashlib.sha256(f"{machine.name}/{name}".encode()).hexdigest()[:13]
            lines = "".join(f"{e.time:%Y-%m-%dT%H:%M:%SZ} {e.message}\n" for e in entries)
            yield f"containers/{name}-{identity}.log", lines


def _record(entries: list[JournalEntry], *, succeeded: bool) -> str:
    start, end = (f"{entry.time:%Y-%m-%dT%H:%M:%SZ}" for entry in (entries[0], entries[-1]))
    phases = [
        {"timestamp": start, "phase": "service start"},
        {"timestamp": end, "phase": "service end", "result": "success"},
    ]
    return json.dumps(phases if succeeded else phases[:1])


def _with_unit(machine: Machine, entry: JournalEntry) -> str:
    stamp = f"{entry.time:%a %Y-%m-%d %H:%M:%S} UTC"
    return f"{stamp} {machine.hostname} {entry.unit}.service[1700]: {entry.message}\n"
