"""Finds the install directory, or failing that the logs, in whatever the user pointed at."""

import io
import posixpath
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bootmedic.core.concurrency import Cancel
from bootmedic.core.errors import Choice, SeveralCases, UnusableInput, reason
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.sources import names
from bootmedic.core.sources.archives import is_archive, read_archive
from bootmedic.core.sources.assets import Assets
from bootmedic.core.sources.attempt import latest_attempt
from bootmedic.core.sources.cases.census import Census
from bootmedic.core.sources.cases.choosing import MARK, apart, chosen, share_of, split_part
from bootmedic.core.sources.cases.grouping import Group, grouped
from bootmedic.core.sources.cases.piece import Kind
from bootmedic.core.sources.cases.share import Share, is_within
from bootmedic.core.sources.cases.strays import Strays, left_out, outermost
from bootmedic.core.sources.description import describe_cluster
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.logs import layout, naming, streams
from bootmedic.core.sources.logs.holding import Form, Holding, file_in, files_under
from bootmedic.core.sources.logs.kept import KeptLogs
from bootmedic.core.sources.logs.members import DEEPEST_MEMBER, MOST_MEMBERS, Allowance
from bootmedic.core.sources.logs.reading import open_installers_log
from bootmedic.core.sources.logs.survey import Survey, check_single_log, survey_folder
from bootmedic.core.sources.tree import (
    Entry,
    FileTree,
    FolderTree,
    NoFiles,
    SingleFile,
    Subtree,
    WithFile,
    listing,
)
from bootmedic.core.text import printable

STANDARD_INPUT = "-"
LARGEST_PIPED = 512 << 20

_MOST_FOLDERS = 3000
_NEVER_SEARCHED = {"node_modules", "__pycache__", "proc", "sys", "rendered-assets", "assisted"}
# The installer wrote these. A config alone may be only the user's backup copy.
_WRITTEN = {
    names.LOG,
    names.STATE,
    names.CLUSTER_API,
    names.RENDEZVOUS,
    names.SINGLE_NODE_IGNITION,
    "bootstrap.tfvars.json",
    "terraform.bootstrap.tfstate",
}
_HINTS = {names.INSTALL_CONFIG, names.AGENT_CONFIG, *names.IGNITION}
_LOOKED_FOR = (
    f"Looked there and in its folders for {names.LOG}, {names.STATE}, a {names.METADATA} "
    f"that names a cluster, {names.INSTALL_CONFIG}, Ignition files, log bundles and logs. Open the "
    "folder that was given to openshift-install as --dir. If it was copied, copy its hidden files "
    "too."
)
_CLUSTER_FILES = 3  # the highest certainty


@dataclass(frozen=True)
class Location:
    tree: FileTree
    label: str  # opens the same case again, unless the text was piped or pasted
    folder: Path | None = None  # where it is on this computer, if it is an install directory here
    archive: bool = False  # only files, from which nothing is dialled
    warnings: tuple[FileWarning, ...] = ()
    logs: Holding | None = None  # None: they lie in `tree`, as in any install directory
    remote_folder: str | None = None  # where it is on its server
    recording: FileTree | None = None  # the top folder of a bundle that bootmedic made
    strays: tuple[FileWarning, ...] = ()  # what is another cluster's, and is not read
    secrets: frozenset[str] = field(default=frozenset(), repr=False)  # of files outside `tree`
    _finder: Strays = field(default_factory=Strays, compare=False, repr=False)

    def signature(self) -> list[Entry]:
        """Changes when the installer writes here. It is cheap to ask."""
        return [] if self.archive else listing(self.tree)

    def without_strays(self, cluster: Cluster, cancel: Cancel) -> "Location":
        """An install directory can gain one at any time. Those in an archive are known already."""
        if self.archive:
            return self
        holding = self.logs or Holding(self.tree, Form.INSTALL, self.folder)
        share = self._finder.find(holding, cluster, cancel)
        if share == holding.share:
            return self
        return replace(self, logs=replace(holding, share=share), strays=left_out(share.others))


def cases_in(path: str, cancel: Cancel) -> list[Choice]:
    """Each with a path that opens it alone. Raises UnusableInput if there is none."""
    try:
        label = locate(path, cancel).label
    except SeveralCases as several:
        return several.choices
    return [Choice(label, Path(label).name)]


def locate(path: str, cancel: Cancel) -> Location:
    """Raises UnusableInput, which may be SeveralCases."""
    try:
        if path == STANDARD_INPUT:
            return _in_memory(_piped(cancel), "standard input", cancel)
        target, part = split_part(Path(without_stray_quotes(path)).expanduser())
        target = target.resolve()
        if target.is_dir():
            return _in_folder(target, part, cancel)
        parent = target.parent
        if target.name in {*_WRITTEN, *_HINTS, names.METADATA} and _certainty(FolderTree(parent)):
            return _install_directory(parent, cancel)
        holding = Holding(SingleFile(target), Form.ONE_LOG, parent)
        return _in_file(holding, str(target), part, cancel)
    except FileNotFoundError:
        raise UnusableInput(f"{path} does not exist.", "Check the path.") from None
    except (OSError, RuntimeError, ValueError) as error:
        raise UnusableInput(
            f"{path} could not be read: {reason(error)}.", "Check the path and its permissions."
        ) from error


def without_stray_quotes(path: str, platform: str = sys.platform) -> str:
    """No name on Windows holds one. Its shells leave one after a folder's closing backslash."""
    return path.strip('"') if platform == "win32" else path


def locate_text(data: bytes, label: str) -> Location:
    """Pasted text, as one log named `label`. Raises UnusableInput."""
    return _in_memory(data, label, Cancel())


def locate_bundle(tree: FileTree, label: str, cancel: Cancel) -> Location:
    """The files of one support bundle, which need not be written yet."""
    holding = Holding(tree, Form.FOLDER)
    location = Location(NoFiles(), label, archive=True, recording=_recording_in(tree))
    return _with_logs(location, holding, survey_folder(holding, cancel))


def _piped(cancel: Cancel) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise UnusableInput(
            "Nothing is piped to standard input.", "Pipe a log in, or give its path instead of -."
        )
    held = io.BytesIO()
    for chunk in streams.chunks_of(sys.stdin.buffer):
        cancel.check()
        held.write(chunk)
        if held.tell() > LARGEST_PIPED:
            raise UnusableInput(
                f"More than {LARGEST_PIPED >> 20} MB was piped in.",
                "Save it to a file, and open that.",
            )
    return held.getvalue()


def _in_memory(data: bytes, label: str, cancel: Cancel) -> Location:
    entry = Entry(label.replace("/", " "), False, len(data), time.time())
    tree = WithFile(NoFiles(), entry, partial(io.BytesIO, data))
    try:
        return _in_file(Holding(tree, Form.ONE_LOG), label, None, cancel)
    except SeveralCases as several:
        raise UnusableInput(several.cause, "Save it to a file, and open that.") from None


def _in_folder(folder: Path, part: str | None, cancel: Cancel) -> Location:
    tree = FolderTree(folder)
    installs = [] if _recording_in(tree, depth=0) else _installs_under(folder, cancel)
    if installs == [""] and part is None:
        return _install_directory(folder, cancel)
    within = folder.name in ("auth", "tls", "manifests", "openshift", names.CLUSTER_API)
    if within and not installs and _certainty(FolderTree(folder.parent)):
        return _install_directory(folder.parent, cancel)
    if installs[1:] or (installs and not _is_one_attachment(folder / installs[0], folder, cancel)):
        census = Census(cancel, glimpse=True)
        groups = _groups_around(installs, tree, census, cancel)
        if len(groups) == len(installs) == 1 and part is None:
            return _install_among(groups[0], folder, installs[0], cancel)
        groups = apart(groups, installs)
        loose = any(set(installs).isdisjoint(group.paths(Kind.INSTALL)) for group in groups)
        if loose and not census.is_complete:  # such a case's logs are read from this folder
            groups = apart(_groups_around(installs, tree, Census(cancel), cancel), installs)
        group = chosen(groups, part, str(folder), folder)
        if own := [install for install in installs if install in group.paths(Kind.INSTALL)]:
            return _install_directory((folder / own[0]).resolve(), cancel)
        holding = Holding(tree, Form.FOLDER, folder)
        survey = survey_folder(holding, cancel)
    else:
        holding, census = Holding(tree, Form.FOLDER, folder), Census(cancel)
        survey = survey_folder(holding, cancel, census)
        if not (survey.found_logs or _recording_in(tree)):
            raise UnusableInput(f"{folder} holds no OpenShift install and no logs.", _LOOKED_FOR)
        census.note_barred(tree)
        groups = grouped(census.pieces(installs))
    location = Location(NoFiles(), str(folder), archive=True, recording=_recording_in(tree))
    location, share = _narrowed(location, tree, groups, part, folder)
    if installs := list(filter(share.owns, installs)):
        location = replace(location, tree=FolderTree(folder / installs[0]))
    return _with_logs(location, replace(holding, share=share), survey)


def _installs_under(folder: Path, cancel: Cancel) -> list[str]:
    """One that links also lead to counts once, by its own name."""
    found: dict[Path, str] = {}
    for prefix in install_directories(FolderTree(folder), cancel, near_enough, _MOST_FOLDERS):
        if (real := (folder / prefix).resolve()) not in found or real == folder / prefix:
            found[real] = prefix
    return list(found.values())


def _groups_around(
    installs: list[str], tree: FileTree, census: Census, cancel: Cancel
) -> list[Group]:
    """What lies in an install directory is looked at only when that is opened."""
    for file in files_under(tree, "", lambda _: None, cancel):
        names_it = posixpath.basename(file.path) in (names.LOG, names.METADATA, *_HINTS)
        if names_it or not any(is_within(file.path, install) for install in installs):
            census.note(file)
    census.note_barred(tree)
    groups = grouped(census.pieces(installs))
    return [group for group in groups if any(piece.is_notable for piece in group.pieces)]


def _install_among(group: Group, folder: Path, install: str, cancel: Cancel) -> Location:
    outside = [p for p in group.pieces if p.is_notable and not is_within(p.path, install)]
    warnings = tuple(
        FileWarning(
            printable(path),
            "lies outside the install directory, and was not read",
            Omission.UNSUPPORTED,
        )
        for path in outermost(outside, group.pieces)
    )
    location = _install_directory((folder / install).resolve(), cancel)
    return replace(location, warnings=(*location.warnings, *warnings))


def _narrowed(
    location: Location, tree: FileTree, groups: list[Group], part: str | None, folder: Path | None
) -> tuple[Location, Share]:
    """To the only case in the tree, or the one that `part` belongs to."""
    if not groups:
        return location, Share()
    only = len(groups) == 1 and part is None
    group = groups[0] if only else chosen(groups, part, location.label, folder)
    strays = outermost(group.strays, [*group.pieces, *group.strays])
    location = replace(location, strays=left_out(strays))
    if only:
        return location, Share(others=tuple(strays))
    recordings = (Subtree(tree, path) for path in group.paths(Kind.OWN_BUNDLE))
    recording = next(filter(listing, recordings), None)
    label = f"{location.label}{MARK}{part}"
    return replace(location, label=label, recording=recording), share_of(group, groups)


def _is_one_attachment(install: Path, opened: Path, cancel: Cancel) -> bool:
    """A lone log or config in a subfolder must not hide the logs that lie beside that folder."""
    return (
        opened in install.parents
        and _certainty(FolderTree(install)) < _CLUSTER_FILES
        and survey_folder(Holding(FolderTree(opened), Form.INSTALL), cancel).found_logs
    )


def _install_directory(folder: Path, cancel: Cancel) -> Location:
    location = Location(FolderTree(folder), str(folder), folder)
    if (folder / names.LOG).exists():
        return location
    # Mail and ticket systems drop the dot, so the log may be here under another name.
    holding = Holding(location.tree, Form.INSTALL, folder)
    if (survey := survey_folder(holding, cancel)).installers_log(holding):
        by_its_files = describe_cluster(Assets(Files(location.tree)), latest_attempt([]))
        location = location.without_strays(by_its_files, cancel)
    return _with_logs(location, location.logs or holding, survey)


def _in_file(holding: Holding, label: str, part: str | None, cancel: Cancel) -> Location:
    file = file_in(holding.tree, "", holding.tree.entries()[0])
    allowance = Allowance(file.path, file.size, cancel)
    if not is_archive(file):
        survey = check_single_log(file, label, allowance)
        return _with_logs(Location(NoFiles(), label, archive=True), holding, survey)

    census = Census(cancel)
    logs, survey = KeptLogs(holding.tree, file), Survey(Form.ARCHIVE, census)
    holding = replace(holding, tree=logs, form=Form.ARCHIVE)
    archive = read_archive(
        file, allowance, lambda one: survey.inspect(logs.keep(one), allowance, 1)
    )
    if archive.damage:
        logs.forget()  # only a pass tells which log it cut short
    notes = [(archive.damage, Omission.DAMAGED)] if archive.damage else []
    # An archive often keeps the whole path that it was made from.
    installs = install_directories(archive, cancel, _may_be_install, MOST_MEMBERS)
    location = Location(NoFiles(), label, archive=True, recording=_recording_in(archive))
    location, share = _narrowed(location, archive, grouped(census.pieces(installs)), part, None)
    if inner := _inner_archive(archive, share):
        return _in_file(Holding(inner, Form.ONE_LOG), location.label, None, cancel)
    holding = replace(holding, share=share)
    if found := [install for install in installs if share.owns(install)]:
        newest = max(found, key=lambda prefix: max(e.modified for e in archive.entries(prefix)))
        if others := tuple(prefix for prefix in found if prefix != newest):
            copies = f"holds copies of one install; {newest} was read, not {', '.join(others)}"
            notes.append((copies, Omission.PASSED_OVER))
        location = replace(location, tree=Subtree(archive, newest))
        holding = replace(holding, install=newest, other_installs=others)
    elif not (survey.found_logs or _recording_in(archive)):
        damage = f" It {archive.damage}." if archive.damage else ""
        raise UnusableInput(f"{label} holds no OpenShift install and no logs.{damage}", _LOOKED_FOR)
    warnings = tuple(FileWarning(file.path, *note) for note in notes)
    return _with_logs(replace(location, warnings=warnings), holding, survey)


def _inner_archive(archive: FileTree, share: Share) -> FileTree | None:
    """A case that is one whole archive reads as it would if it had been sent alone."""
    if len(share.own) != 1 or not naming.is_archive(path := share.own[0]):
        return None
    folder, name = posixpath.split(path)
    entry = next((e for e in listing(archive, folder) if e.name == name and not e.is_folder), None)
    return WithFile(NoFiles(), entry, partial(archive.open, path)) if entry else None


def _recording_in(tree: FileTree, depth: int = 1) -> FileTree | None:
    """Only if there is exactly one."""
    folders = [entry.name for entry in listing(tree) if entry.is_folder]
    if names.RECORDING in folders:
        return tree
    inside = (_recording_in(Subtree(tree, name), depth - 1) for name in folders[:20] if depth)
    found = list(filter(None, inside))
    return found[0] if len(found) == 1 else None


def _with_logs(location: Location, holding: Holding, survey: Survey) -> Location:
    """Whichever log is the installer's also appears in the tree, under its usual name."""
    location = replace(location, secrets=frozenset(survey.secrets))
    if holding.install is not None:
        holding = replace(holding, top=layout.tidy(holding.install.split("/")))
    elif holding.form is not Form.INSTALL:
        holding = replace(holding, top=survey.top)
    if (log := survey.installers_log(holding)) is None:
        return replace(location, logs=holding)
    holding = replace(holding, installers_log=log.path)
    entry = Entry(names.LOG, False, log.size, log.modified)
    tree = WithFile(location.tree, entry, partial(open_installers_log, holding))
    return replace(location, tree=tree, logs=holding)


def _may_be_install(folder: str) -> bool:
    return posixpath.basename(folder) not in _NEVER_SEARCHED


def near_enough(folder: str) -> bool:
    hidden = posixpath.basename(folder).startswith(".")
    return folder.count("/") < DEEPEST_MEMBER and not hidden and _may_be_install(folder)


def install_directories(
    tree: FileTree, cancel: Cancel, searched: Callable[[str], bool], most_folders: int
) -> list[str]:
    """The folders in the tree that are most surely install directories."""
    tree.entries()  # an unreadable root is an error, not an empty search
    found: dict[str, int] = {}
    pending = deque([""])
    for _ in range(most_folders):
        if not pending:
            break
        cancel.check()
        folder = pending.popleft()
        found[folder] = _certainty(tree, folder)
        if found[folder] < _CLUSTER_FILES:
            inside = (posixpath.join(folder, e.name) for e in listing(tree, folder) if e.is_folder)
            pending += filter(searched, inside)
    surest = max(found.values())
    return [folder for folder, certainty in found.items() if certainty == surest > 0]


def _certainty(tree: FileTree, folder: str = "") -> int:
    """3 a cluster's files; 2 only a log, as any stray command leaves; 1 only inputs; 0 nothing."""
    present = {entry.name for entry in listing(tree, folder)}
    if present & _WRITTEN - {names.LOG}:
        return _CLUSTER_FILES
    if names.METADATA in present:
        metadata = Files(tree).json(posixpath.join(folder, names.METADATA))
        if metadata["infraID"]:
            return _CLUSTER_FILES
    return 2 if names.LOG in present else int(bool(present & _HINTS))
