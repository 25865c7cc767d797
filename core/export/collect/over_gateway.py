"""Reads the bootstrap host's journal without SSH, and splits it into upstream's files."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from isal import isal_zlib

from bootmedic.core.bundle.sink import CutShort
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.export.collect.extent import LONGEST_SECONDS, STALL_TIMEOUTS, Extent
from bootmedic.core.export.collect.folder import JOURNAL, HostFolder
from bootmedic.core.export.collect.frames import GZIP, unpacked
from bootmedic.core.routing.journal_gateway import (
    Entry,
    GatewayError,
    JournalGateway,
    journal_line,
    time_of,
)

MOST_ENTRIES = 2_000_000
_MOST_HELD = 64 << 20
_BATCH = 1 << 18
_BESIDE_A_CUT_ONE = "journals/journal-from-gateway.log.gz"


def read_gateway(
    gateway: JournalGateway, extent: Extent, folder: HostFolder, timeout: float, cancel: CancelToken
) -> None:
    """Add the journals that SSH has not given."""
    wanted = {unit for unit in extent.units if not folder.has(f"journals/{unit}.log")}
    with cancel.scope() as scope:
        reading = _Reading(wanted, timeout * STALL_TIMEOUTS, cancel, scope)
        name = _BESIDE_A_CUT_ONE if folder.has(JOURNAL) else JOURNAL
        folder.add(name, reading.journal(_entries(gateway, extent, scope)))
    for unit, held in reading.units.items():
        folder.add(f"journals/{unit}.log", held.content(reading.cut))


def _entries(gateway: JournalGateway, extent: Extent, cancel: CancelToken) -> Iterator[Entry]:
    most, number = extent.journal_lines or MOST_ENTRIES, 0
    # If the running boot has logged nothing, an earlier one is better than none.
    for query in ("",) if extent.earlier_boots else ("boot", ""):
        for entry in islice(gateway.entries(query, most, LONGEST_SECONDS, cancel), most):
            number += 1
            yield entry
        if number == MOST_ENTRIES:
            raise GatewayError(f"only the last {MOST_ENTRIES} entries were read")
        if number:
            return


class _Held:
    """Holds a unit's lines compressed in memory, since no file may hold them unredacted."""

    def __init__(self) -> None:
        self._packer = isal_zlib.compressobj(1, wbits=GZIP)
        self._packed: list[bytes] = []

    def add(self, line: bytes) -> int:
        if packed := self._packer.compress(line):
            self._packed.append(packed)
        return len(packed)

    def content(self, cut: str) -> Iterator[bytes]:
        yield from unpacked([*self._packed, self._packer.flush()])
        if cut:
            raise CutShort(cut)


class _Reading:
    def __init__(
        self, wanted: set[str], max_stall: float, cancel: CancelToken, scope: CancelToken
    ) -> None:
        """A stall cancels `scope`, in which the gateway is read."""
        self.units: defaultdict[str, _Held] = defaultdict(_Held)
        self.cut = ""
        self._wanted = wanted
        self._max_stall = max_stall
        self._cancel = cancel
        self._held = 0
        self._waiting_since: float | None = None  # None while the sink is at work
        spawn(partial(self._watch, scope), "gateway watch")

    def journal(self, entries: Iterator[Entry]) -> Iterator[bytes]:
        batch = bytearray()
        try:
            self._waiting_since = time.monotonic()
            for entry in entries:
                self._waiting_since = None
                batch += _encoded(_with_unit(entry))
                self._hold(entry)
                if len(batch) > _BATCH:
                    yield bytes(batch)
                    batch.clear()
                self._waiting_since = time.monotonic()
        except GatewayError as error:
            self.cut = f"the journal gateway: {error}"
        except Cancelled:
            self.cut = self.cut or "the journal gateway's route was closed"
        self._waiting_since = None
        self._cancel.check()
        yield bytes(batch)
        if self.cut:
            raise CutShort(self.cut)

    def _hold(self, entry: Entry) -> None:
        # UNIT is on systemd's own lines about a unit. A failing sshd exits too soon to have one.
        names = (entry.get(field) for field in ("UNIT", "_SYSTEMD_UNIT", "SYSLOG_IDENTIFIER"))
        units = (name.removesuffix(".service") for name in names if name)
        if unit := next((unit for unit in units if unit in self._wanted), None):
            self._held += self.units[unit].add(_encoded(journal_line(entry)))
        if self._held > _MOST_HELD:
            raise GatewayError("the journal is too large to read this way")

    def _watch(self, scope: CancelToken) -> None:
        with suppress(Cancelled):
            while True:
                scope.sleep(self._max_stall / 10)
                since = self._waiting_since
                if since and time.monotonic() - since > self._max_stall:
                    self.cut = f"the journal gateway sent nothing for {self._max_stall:g} s"
                    scope.cancel()


def _with_unit(entry: Entry) -> str:
    """Format an entry as `journalctl -o with-unit` does."""
    if (at := time_of(entry)) is None:
        return journal_line(entry)
    program = entry.get("_SYSTEMD_UNIT") or entry.get("SYSLOG_IDENTIFIER", "")
    undated = entry | {"__REALTIME_TIMESTAMP": "", "SYSLOG_IDENTIFIER": program}
    return f"{at:%a %Y-%m-%d %H:%M:%S} UTC {journal_line(undated)}"


def _encoded(line: str) -> bytes:
    return f"{line}\n".encode(errors="replace")
