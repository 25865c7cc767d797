"""Tells which folders are install directories."""

import posixpath
from collections import deque
from collections.abc import Callable
from pathlib import Path

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.sources import names
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.logs.members import DEEPEST_MEMBER
from bootmedic.core.sources.tree import FileTree, FolderTree, listing

CLUSTER_FILES = 3  # the highest certainty
HINTS = {names.INSTALL_CONFIG, names.AGENT_CONFIG, *names.IGNITION}
LOOKED_FOR = (
    f"Looked there and in its folders for {names.LOG}, {names.STATE}, a {names.METADATA} "
    f"that names a cluster, {names.INSTALL_CONFIG}, Ignition files, log bundles and logs. Open the "
    "folder that was given to openshift-install as --dir. If it was copied, copy its hidden files "
    "too."
)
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


def install_directories(
    tree: FileTree, cancel: CancelToken, searched: Callable[[str], bool], most_folders: int
) -> list[str]:
    """Return the folders in the tree that are most surely install directories."""
    tree.entries()  # an unreadable root is an error, not an empty search
    found: dict[str, int] = {}
    pending = deque([""])
    for _ in range(most_folders):
        if not pending:
            break
        cancel.check()
        folder = pending.popleft()
        found[folder] = certainty(tree, folder)
        if found[folder] < CLUSTER_FILES:
            inside = (posixpath.join(folder, e.name) for e in listing(tree, folder) if e.is_folder)
            pending += filter(searched, inside)
    surest = max(found.values())
    return [folder for folder in found if found[folder] == surest > 0]


def installs_under(folder: Path, cancel: CancelToken) -> list[str]:
    """List the install directories in a folder, counting one that links lead to only once."""
    found: dict[Path, str] = {}
    for prefix in install_directories(FolderTree(folder), cancel, near_enough, _MOST_FOLDERS):
        if (real := (folder / prefix).resolve()) not in found or real == folder / prefix:
            found[real] = prefix
    return list(found.values())


def is_install_file(file: Path) -> bool:
    """Return whether the file is one of those that make its folder an install directory."""
    known = file.name in {*_WRITTEN, *HINTS, names.METADATA}
    return known and bool(certainty(FolderTree(file.parent)))


def certainty(tree: FileTree, folder: str = "") -> int:
    """Rate a folder: 3 for a cluster's files, 2 for only a log, 1 for only inputs, else 0."""
    present = {entry.name for entry in listing(tree, folder)}
    if present & _WRITTEN - {names.LOG}:
        return CLUSTER_FILES
    if names.METADATA in present:
        metadata = Files(tree).json(posixpath.join(folder, names.METADATA))
        if metadata["infraID"]:
            return CLUSTER_FILES
    return 2 if names.LOG in present else int(bool(present & HINTS))


def may_be_install(folder: str) -> bool:
    return posixpath.basename(folder) not in _NEVER_SEARCHED


def near_enough(folder: str) -> bool:
    hidden = posixpath.basename(folder).startswith(".")
    return folder.count("/") < DEEPEST_MEMBER and not hidden and may_be_install(folder)
