"""Finds the files in an install directory that belong to another cluster."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.sources import names
from bootmedic.core.sources.cases.evidence_index import EvidenceIndex
from bootmedic.core.sources.cases.grouping import strays_among
from bootmedic.core.sources.cases.identity import Identity
from bootmedic.core.sources.cases.piece import Piece
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.logs.location import (
    LogLocation,
    file_in,
    files_under,
    in_install_directory,
)
from bootmedic.core.sources.scope import CaseScope, folders_above
from bootmedic.core.sources.tree import Entry, FileTree, listing
from bootmedic.core.text import printable

NOT_ITS_OWN = "names another cluster or an earlier attempt, and was left out; open it by itself"


@dataclass(eq=False)
class StrayFinder:
    """Finds other clusters' files, with a cache, as a directory is read at every change."""

    _known: dict[tuple[Entry, ...], list[Piece]] = field(default_factory=dict)

    def find(self, where: LogLocation, cluster: Cluster, cancel: CancelToken) -> CaseScope:
        """Return the directory's scope, which leaves out other clusters' files."""
        tree, own_files = where.tree, (names.LOG, names.CLUSTER_API, where.installers_log)
        known = {}
        for entry in in_install_directory(listing(tree)):
            if entry.name not in own_files:
                # An archive in a folder grows without the folder changing.
                stamp = (entry, *(listing(tree, entry.name) if entry.is_folder else ()))
                found = self._remembered(stamp)
                known[stamp] = _pieces_in(tree, entry, cancel) if found is None else found
        self._known = known
        pieces = [piece for found in known.values() for piece in found]
        return CaseScope(others=tuple(outermost(strays_among(pieces, _identity(cluster)), pieces)))

    def _remembered(self, stamp: tuple[Entry, ...]) -> list[Piece] | None:
        """Return an entry's cached pieces, unless it is a folder that names no cluster yet."""
        pieces = self._known.get(stamp)
        named = any(piece.identity.title for piece in pieces or ())
        return pieces if named or not stamp[0].is_folder else None


def outermost(strays: list[Piece], pieces: list[Piece]) -> list[str]:
    """Return each stray's path, or that of an archive or bundle that holds only strays."""
    kept = (piece.path for piece in pieces if piece not in strays)
    needed = {folder for path in kept for folder in (path, *folders_above(path))}
    paths = []
    for piece in strays:
        around = (folder for folder in reversed(folders_above(piece.path)) if folder not in needed)
        whole = (f for f in around if naming.is_archive(f) or naming.is_bundle(f.split("/")[-1]))
        paths.append(next(whole, piece.path))
    return list(dict.fromkeys(paths))


def left_out(paths: Iterable[str]) -> tuple[FileWarning, ...]:
    """Warn of each path without naming its cluster: warnings go into this cluster's bundle."""
    return tuple(FileWarning(printable(path), NOT_ITS_OWN, Omission.PASSED_OVER) for path in paths)


def _pieces_in(tree: FileTree, entry: Entry, cancel: CancelToken) -> list[Piece]:
    index = EvidenceIndex(cancel)
    if entry.is_folder:
        for file in files_under(tree, entry.name, lambda _: None, cancel):
            index.note(file)
        index.note_excluded(tree)
    else:
        index.note(file_in(tree, "", entry))
    return index.pieces()


def _identity(cluster: Cluster) -> Identity:
    named = Identity(domain=(cluster.domain or "").lower(), name=(cluster.name or "").lower())
    if cluster.kind is DirectoryKind.AGENT:  # its service makes ids of its own
        return named
    return named | Identity((cluster.infra_id or "").lower(), (cluster.uuid or "").lower())
