"""Describes where a case's logs are, and lists the files there that are worth opening."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import reason
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.sources import names
from bootmedic.core.sources.logs import layout, naming
from bootmedic.core.sources.logs.members import DEEPEST_MEMBER, Member
from bootmedic.core.sources.logs.omissions import Reason, shown
from bootmedic.core.sources.logs.source import Warn
from bootmedic.core.sources.scope import CaseScope
from bootmedic.core.sources.tree import Entry, FileTree

MOST_FOLDERS = 50_000
MOST_PLAIN_FOLDERS = 3000  # outside any bundle
_LAYOUT_FOLDERS = {"bootstrap", "control-plane", "namespaces", "cluster-scoped-resources"}
_NEVER_SEARCHED = {"node_modules", "__pycache__", "proc", "sys", "auth", "tls"}
# What the installer makes in its directory, and the downloads that it comes in.
_INSTALLERS_OWN = re.compile(
    r"(?:auth|tls|manifests|openshift|cluster-api|cluster-manifests|mirror|boot-artifacts|terraform"
    r"|bin)$|\.|(?:openshift-(?:install|client)|oc-mirror|ccoctl|opm|rhcos)\b"
)


class Form(Enum):
    """The kind of thing that holds a case's logs."""

    INSTALL = auto()  # an install directory, which may be somebody's whole home folder
    FOLDER = auto()
    ARCHIVE = auto()  # the tree's only file
    ONE_LOG = auto()  # also the tree's only file


@dataclass(frozen=True)
class LogLocation:
    """The tree that holds a case's logs, and which part of it is the case's."""

    tree: FileTree
    form: Form
    folder: Path | None = None  # where the tree is on this computer
    installers_log: str = names.LOG  # its path
    top: tuple[str, ...] = ()  # folders that ids leave out
    install: str | None = None  # the install directory within an archive
    other_installs: tuple[str, ...] = ()
    scope: CaseScope = field(default_factory=CaseScope)  # where other clusters lie in the tree too

    def belongs(self, path: str) -> bool:
        """Return False for the files of another install or cluster in the same tree."""
        installs = (self.install or "", *self.other_installs)
        within = [folder for folder in installs if not folder or path.startswith(f"{folder}/")]
        return self.scope.holds(path) and (not within or max(within, key=len) == installs[0])


def file_in(tree: FileTree, folder: str, entry: Entry) -> Member:
    path = posixpath.join(folder, entry.name)
    return Member(path, entry.size, entry.modified, partial(tree.open, path), entry.is_folder)


def in_install_directory(entries: list[Entry], warn: Warn = lambda _: None) -> list[Entry]:
    """Return the entries that may be or hold logs. Other folders and archives are the user's."""
    wanted = []
    for entry in _without_unpacked_copies("", entries, warn):
        name = entry.name
        if entry.is_folder or naming.is_archive(name) or naming.is_other_archive(name):
            may_hold_logs = naming.suggests_logs(name) or name == names.CLUSTER_API
            why_not = Reason.NO_LOG if _INSTALLERS_OWN.match(name) else Reason.UNRELATED
        else:
            may_hold_logs, why_not = naming.may_be_log(name), Reason.NO_LOG
        if may_hold_logs:
            wanted.append(entry)
        else:
            warn(why_not.of(name, is_folder=entry.is_folder))
    return wanted


def files_under(tree: FileTree, top: str, warn: Warn, cancel: CancelToken) -> Iterator[Member]:
    """Yield a folder's files, nearest first, and warn of each folder that is not searched."""
    pending = deque([(top, naming.is_bundle(top))])
    folders = plain_folders = 0
    while pending:
        cancel.check()
        folder, in_bundle = pending.popleft()
        folders, plain_folders = folders + 1, plain_folders + (not in_bundle)
        if folders > MOST_FOLDERS or (plain_folders > MOST_PLAIN_FOLDERS and not in_bundle):
            warn(Reason.TOO_MANY.of(folder, is_folder=True))
            continue
        try:
            entries = tree.entries(folder)
        except OSError as error:
            warn(FileWarning(shown(folder) or ".", f"could not be read ({reason(error)})"))
            continue
        for entry in _without_unpacked_copies(folder, entries, warn):
            file = file_in(tree, folder, entry)
            if not entry.is_folder:
                yield file
                continue
            inside = in_bundle or naming.is_bundle(entry.name) or entry.name in _LAYOUT_FOLDERS
            if why_not := _why_not_searched(file.path, entry, in_bundle=inside):
                warn(why_not.of(file.path, is_folder=True))
            else:
                pending.append((file.path, inside))


def _why_not_searched(path: str, folder: Entry, *, in_bundle: bool) -> Reason | None:
    name = folder.name
    if layout.is_excluded(f"{path}/") or (name in _NEVER_SEARCHED and not in_bundle):
        return Reason.NO_LOG
    if name.startswith(".") and name != names.CLUSTER_API and not naming.suggests_logs(name):
        return Reason.NO_LOG
    if folder.is_link:
        return Reason.LINK
    return Reason.TOO_DEEP if path.count("/") + 1 >= DEEPEST_MEMBER else None


def _without_unpacked_copies(folder: str, entries: list[Entry], warn: Warn) -> Iterator[Entry]:
    """Skip a bundle's folder that lies beside its archive, or its logs would count twice."""
    packed = {
        naming.stem(entry.name)
        for entry in entries
        if not entry.is_folder and naming.is_archive(entry.name) and naming.is_bundle(entry.name)
    }
    for entry in entries:
        if entry.is_folder and entry.name in packed:
            warn(Reason.COPY.of(posixpath.join(folder, entry.name), is_folder=True))
        else:
            yield entry
