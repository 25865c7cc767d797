"""Finds the case in a folder on this computer."""

import posixpath
from dataclasses import replace
from pathlib import Path

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.sources import names
from bootmedic.core.sources.assets import Assets
from bootmedic.core.sources.attempt import latest_attempt
from bootmedic.core.sources.cases.choosing import apart, chosen
from bootmedic.core.sources.cases.evidence_index import EvidenceIndex
from bootmedic.core.sources.cases.grouping import Group, grouped
from bootmedic.core.sources.cases.piece import Kind
from bootmedic.core.sources.cases.strays import outermost
from bootmedic.core.sources.description import describe_cluster
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.locating.installs import (
    CLUSTER_FILES,
    HINTS,
    LOOKED_FOR,
    certainty,
    installs_under,
)
from bootmedic.core.sources.locating.location import Location, with_logs
from bootmedic.core.sources.locating.narrowing import narrowed, recording_in
from bootmedic.core.sources.locating.survey import survey_folder
from bootmedic.core.sources.logs.location import Form, LogLocation, files_under
from bootmedic.core.sources.scope import is_within
from bootmedic.core.sources.tree import FileTree, FolderTree, NoFiles
from bootmedic.core.text import printable


def in_folder(folder: Path, part: str | None, cancel: CancelToken) -> Location:
    tree = FolderTree(folder)
    installs = [] if recording_in(tree, depth=0) else installs_under(folder, cancel)
    if installs == [""] and part is None:
        return in_install(folder, cancel)
    within = folder.name in ("auth", "tls", "manifests", "openshift", names.CLUSTER_API)
    if within and not installs and certainty(FolderTree(folder.parent)):
        return in_install(folder.parent, cancel)
    if installs[1:] or (installs and not _is_one_attachment(folder / installs[0], folder, cancel)):
        index = EvidenceIndex(cancel, quick=True)
        groups = _groups_around(installs, tree, index, cancel)
        if len(groups) == len(installs) == 1 and part is None:
            return _install_among(groups[0], folder, installs[0], cancel)
        groups = apart(groups, installs)
        loose = any(set(installs).isdisjoint(group.paths(Kind.INSTALL)) for group in groups)
        if loose and not index.is_complete:  # such a case's logs are read from this folder
            groups = apart(_groups_around(installs, tree, EvidenceIndex(cancel), cancel), installs)
        group = chosen(groups, part, str(folder), folder)
        if own := [install for install in installs if install in group.paths(Kind.INSTALL)]:
            return in_install((folder / own[0]).resolve(), cancel)
        where = LogLocation(tree, Form.FOLDER, folder)
        survey = survey_folder(where, cancel)
    else:
        where, index = LogLocation(tree, Form.FOLDER, folder), EvidenceIndex(cancel)
        survey = survey_folder(where, cancel, index)
        if not (survey.found_logs or recording_in(tree)):
            raise UnusableInput(f"{folder} holds no OpenShift install and no logs.", LOOKED_FOR)
        index.note_excluded(tree)
        groups = grouped(index.pieces(installs))
    location = Location(NoFiles(), str(folder), archive=True, recording=recording_in(tree))
    location, scope = narrowed(location, tree, groups, part, folder)
    if installs := list(filter(scope.owns, installs)):
        location = replace(location, tree=FolderTree(folder / installs[0]))
    return with_logs(location, replace(where, scope=scope), survey)


def in_install(folder: Path, cancel: CancelToken) -> Location:
    location = Location(FolderTree(folder), str(folder), folder)
    if (folder / names.LOG).exists():
        return location
    # Mail and ticket systems drop the dot, so the log may be here under another name.
    where = LogLocation(location.tree, Form.INSTALL, folder)
    if (survey := survey_folder(where, cancel)).installers_log(where):
        by_its_files = describe_cluster(Assets(Files(location.tree)), latest_attempt([]))
        location = location.without_strays(by_its_files, cancel)
    return with_logs(location, location.logs or where, survey)


def _groups_around(
    installs: list[str], tree: FileTree, index: EvidenceIndex, cancel: CancelToken
) -> list[Group]:
    """Group the evidence, reading only the identifying files of install directories."""
    for file in files_under(tree, "", lambda _: None, cancel):
        names_it = posixpath.basename(file.path) in (names.LOG, names.METADATA, *HINTS)
        if names_it or not any(is_within(file.path, install) for install in installs):
            index.note(file)
    index.note_excluded(tree)
    groups = grouped(index.pieces(installs))
    return [group for group in groups if any(piece.is_notable for piece in group.pieces)]


def _install_among(group: Group, folder: Path, install: str, cancel: CancelToken) -> Location:
    outside = [p for p in group.pieces if p.is_notable and not is_within(p.path, install)]
    warnings = tuple(
        FileWarning(
            printable(path),
            "lies outside the install directory, and was not read",
            Omission.UNSUPPORTED,
        )
        for path in outermost(outside, group.pieces)
    )
    location = in_install((folder / install).resolve(), cancel)
    return replace(location, warnings=(*location.warnings, *warnings))


def _is_one_attachment(install: Path, opened: Path, cancel: CancelToken) -> bool:
    """Return whether the subfolder holds only a log or config, with more logs beside it."""
    return (
        opened in install.parents
        and certainty(FolderTree(install)) < CLUSTER_FILES
        and survey_folder(LogLocation(FolderTree(opened), Form.INSTALL), cancel).found_logs
    )
