"""Lists the sources of logs in what the user opened. It opens no file, so it can be polled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import IO

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.logs import LogFile
from bootmedic.core.sources import names
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.logs.age import is_older
from bootmedic.core.sources.logs.location import Form, LogLocation, file_in, in_install_directory
from bootmedic.core.sources.logs.omissions import Reason
from bootmedic.core.sources.logs.reading import WHOLE_FOLDER, StoredLogs
from bootmedic.core.sources.logs.source import LogSource, Warn
from bootmedic.core.sources.tree import Entry, listing


@dataclass(frozen=True)
class Unopened:
    """A LogSource with no logs, which names what else lies in an install directory."""

    stamp: tuple[FileWarning, ...]
    id = "/"  # no file has this name

    def logs(self, warn: Warn, cancel: CancelToken) -> Iterator[tuple[LogFile, IO[bytes]]]:
        for warning in self.stamp:
            warn(warning)
        return iter(())

    def local_path(self, log_id: str) -> None:
        return None


def find_sources(
    location: Location, since: datetime | None, cancel: CancelToken
) -> list[LogSource]:
    """List the sources of logs. `since` is the attempt's start, in the installer's time zone."""
    cancel.check()
    where = location.logs or LogLocation(location.tree, Form.INSTALL, location.folder)
    entries = listing(where.tree)
    if where.form is Form.FOLDER:
        return [StoredLogs(where, WHOLE_FOLDER, tuple(entries))]
    if where.form is not Form.INSTALL:
        return [StoredLogs(where, entry, (entry, since), since) for entry in entries]

    if any(entry.name == names.LOG for entry in entries):
        where = replace(where, installers_log=names.LOG)
    sources: list[LogSource] = []
    unopened: list[FileWarning] = []
    own = [entry for entry in entries if where.scope.holds(entry.name)]
    for entry in in_install_directory(own, unopened.append):
        cancel.check()
        # The logs in a folder grow without the folder changing.
        inside = tuple(listing(where.tree, entry.name)) if entry.is_folder else ()
        if entry.name == where.installers_log:
            sources.insert(0, StoredLogs(where, entry, entry))
        elif _is_leftover(where, entry, inside, since):
            unopened.append(Reason.EARLIER.of(entry.name, is_folder=entry.is_folder))
        else:
            sources.append(StoredLogs(where, entry, (inside or entry, since), since))
    return [*sources, Unopened(tuple(unopened))] if unopened else sources


def _is_leftover(
    where: LogLocation, entry: Entry, inside: tuple[Entry, ...], since: datetime | None
) -> bool:
    if entry.name == names.CLUSTER_API:
        logs = [file_in(where.tree, entry.name, e) for e in inside if e.name.endswith(".log")]
        return bool(logs) and all(is_older(log, since) for log in logs)
    dated_as_one = not entry.is_folder or naming.is_bundle(entry.name)
    return dated_as_one and is_older(file_in(where.tree, "", entry), since)
