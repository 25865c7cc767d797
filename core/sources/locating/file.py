"""Finds the case in one file: a log or an archive."""

import posixpath
from dataclasses import replace
from functools import partial

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.sources.archives import is_archive, read_archive
from bootmedic.core.sources.cases.evidence_index import EvidenceIndex
from bootmedic.core.sources.cases.grouping import grouped
from bootmedic.core.sources.locating.installs import LOOKED_FOR, install_directories, may_be_install
from bootmedic.core.sources.locating.location import Location, with_logs
from bootmedic.core.sources.locating.narrowing import narrowed, recording_in
from bootmedic.core.sources.locating.survey import Survey, check_single_log
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.logs.cache import CachedLogs
from bootmedic.core.sources.logs.location import Form, LogLocation, file_in
from bootmedic.core.sources.logs.members import MOST_MEMBERS, UnpackLimits
from bootmedic.core.sources.scope import CaseScope
from bootmedic.core.sources.tree import FileTree, NoFiles, Subtree, WithFile, listing


def in_file(where: LogLocation, label: str, part: str | None, cancel: CancelToken) -> Location:
    file = file_in(where.tree, "", where.tree.entries()[0])
    limits = UnpackLimits(file.path, file.size, cancel)
    if not is_archive(file):
        survey = check_single_log(file, label, limits)
        return with_logs(Location(NoFiles(), label, archive=True), where, survey)

    index = EvidenceIndex(cancel)
    logs, survey = CachedLogs(where.tree, file), Survey(Form.ARCHIVE, index)
    where = replace(where, tree=logs, form=Form.ARCHIVE)
    archive = read_archive(file, limits, lambda one: survey.inspect(logs.keep(one), limits, 1))
    if archive.damage:
        logs.forget()  # only a pass tells which log it cut short
    notes = [(archive.damage, Omission.DAMAGED)] if archive.damage else []
    # An archive often keeps the whole path that it was made from.
    installs = install_directories(archive, cancel, may_be_install, MOST_MEMBERS)
    location = Location(NoFiles(), label, archive=True, recording=recording_in(archive))
    location, scope = narrowed(location, archive, grouped(index.pieces(installs)), part, None)
    if inner := _inner_archive(archive, scope):
        return in_file(LogLocation(inner, Form.ONE_LOG), location.label, None, cancel)
    where = replace(where, scope=scope)
    if found := [install for install in installs if scope.owns(install)]:
        newest = max(found, key=lambda prefix: max(e.modified for e in archive.entries(prefix)))
        if others := tuple(prefix for prefix in found if prefix != newest):
            copies = f"holds copies of one install; {newest} was read, not {', '.join(others)}"
            notes.append((copies, Omission.PASSED_OVER))
        location = replace(location, tree=Subtree(archive, newest))
        where = replace(where, install=newest, other_installs=others)
    elif not (survey.found_logs or recording_in(archive)):
        damage = f" It {archive.damage}." if archive.damage else ""
        raise UnusableInput(f"{label} holds no OpenShift install and no logs.{damage}", LOOKED_FOR)
    warnings = tuple(FileWarning(file.path, *note) for note in notes)
    return with_logs(replace(location, warnings=warnings), where, survey)


def _inner_archive(archive: FileTree, scope: CaseScope) -> FileTree | None:
    """Return the nested archive that is the whole case, to be read as if it came alone."""
    if len(scope.own) != 1 or not naming.is_archive(path := scope.own[0]):
        return None
    folder, name = posixpath.split(path)
    entry = next((e for e in listing(archive, folder) if e.name == name and not e.is_folder), None)
    return WithFile(NoFiles(), entry, partial(archive.open, path)) if entry else None
