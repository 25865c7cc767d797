"""Puts the logs that the case already holds as files into a bundle."""

from dataclasses import replace

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.sink import Sink
from bootmedic.core.bundle.upstream import copy_bundle
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.bundle import Missing
from bootmedic.core.model.logs import INSTALLER_LOG, LogFile, LogKind
from bootmedic.core.sources.install_dir import InstallDirectory
from bootmedic.core.sources.locating.log_sources import find_sources
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.logs.location import Form, file_in
from bootmedic.core.sources.logs.omissions import grouped
from bootmedic.core.sources.logs.reading import StoredLogs
from bootmedic.core.sources.logs.source import LogSource
from bootmedic.core.sources.logs.streams import chunks_of


def add_stored_logs(
    directory: InstallDirectory, sink: Sink, cancel: CancelToken, *, alone: bool
) -> None:
    """Add every log, and list every other file as missing.

    `alone` says that no host is being collected from, so an upstream bundle can keep its places.
    """
    sources = find_sources(directory.location, directory.progress.started_at, cancel)
    if alone and (newest := _newest_bundle(sources, cancel)):
        sources[sources.index(newest)] = _rest_of(newest, sink, cancel)
    warnings = [*directory.location.warnings, *directory.location.strays]
    for source in sources:
        for file, stream in source.logs(warnings.append, cancel):
            sink.add(_place(file), chunks_of(stream))
    for warning in grouped(warnings):
        sink.lack(Missing(warning.file, f"it {warning.detail}", by_choice=warning.by_choice))


def _newest_bundle(sources: list[LogSource], cancel: CancelToken) -> StoredLogs | None:
    """Return the archive that was opened, or the directory's last bundle of this attempt."""
    files = [s for s in sources if isinstance(s, StoredLogs) and not s.entry.is_folder]
    for source in sorted(files, key=lambda source: source.id, reverse=True):
        where = source.where
        if where.form is Form.ARCHIVE and where.install is None:
            return source if where.scope.holds_all_of("") else None
        is_bundle = where.form is Form.INSTALL and source.id.startswith("log-bundle-")
        if is_bundle and not source.earlier_bundles(cancel):
            return source if where.scope.holds_all_of(source.entry.name) else None
    return None


def _rest_of(bundle: StoredLogs, sink: Sink, cancel: CancelToken) -> StoredLogs:
    """Copy the files that have a place in upstream's layout, and return the others."""
    taken = copy_bundle(file_in(bundle.where.tree, "", bundle.entry), sink, cancel)
    folder = "" if bundle.where.form is Form.ARCHIVE else f"{bundle.entry.name}/"
    return replace(bundle, without={folder + path for path in taken})


def _place(file: LogFile) -> str:
    if file.id == INSTALLER_LOG:
        return f"{layout.DIRECTORY}/openshift_install.log"
    # A folder named like an archive would be taken for one, and rendered text is no longer JSON.
    *folders, name = file.id.split("/")
    plain = file.kind is LogKind.RESOURCE or name.endswith((".log", ".log.gz", ".txt"))
    inside = (
        folder.lstrip(".").replace(".", "_") if naming.is_archive(folder) else folder.lstrip(".")
        for folder in folders
    )
    return "/".join([layout.OTHER_LOGS, *inside, name if plain else f"{name}.log"])
