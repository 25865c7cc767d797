"""Groups pieces of evidence into cases: by the cluster they name, or else by their folders."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from operator import or_

from bootmedic.core.sources import names
from bootmedic.core.sources.cases.identity import Identity
from bootmedic.core.sources.cases.piece import Kind, Piece
from bootmedic.core.sources.scope import folders_above, is_within


@dataclass(eq=False)
class Group:
    """The pieces of one case."""

    pieces: list[Piece]
    identity: Identity
    strays: list[Piece] = field(default_factory=list)  # other clusters', in its install directory
    folders: set[str] = field(init=False)  # every one that holds a piece, or is one

    def __post_init__(self) -> None:
        self.folders = {f for path in self.paths() for f in (path, *folders_above(path))}

    def paths(self, kind: Kind | None = None) -> list[str]:
        return sorted(piece.path for piece in self.pieces if kind in (None, piece.kind))


def grouped(pieces: Sequence[Piece]) -> list[Group]:
    """Group the pieces into cases, in the order of their paths."""
    groups: list[Group] = []
    for group in sorted(_with_contents(pieces), key=_vagueness):
        known = groups if group.identity != Identity() else []
        same = [other for other in known if other.identity.matches(group.identity)]
        groups.append(group)
        if same and not _any_differ(each.identity for each in same):
            groups = _joined(groups, [*same, group])
    folders = {folder for piece in pieces for folder in folders_above(piece.path)}
    for folder in sorted(folders, key=lambda folder: (-len(folder), folder)):
        here = [group for group in groups if folder in group.folders]
        plain = [g for g in here if not g.identity.title and all(map(_is_plain_log, g.pieces))]
        if len(plain) > 1:
            groups = _joined(groups, plain)
            here = [group for group in groups if folder in group.folders]
        if len(here) > 1 and all(_may_join(*pair) for pair in combinations(here, 2)):
            groups = _joined(groups, here)
    return sorted(groups, key=Group.paths)


def strays_among(pieces: Sequence[Piece], own: Identity) -> list[Piece]:
    """Return the pieces in an install directory that name another cluster.

    If the directory cannot tell which of several named clusters is its own, all are returned.
    """
    kept = [piece for piece in pieces if not own.differs(piece.identity)]
    for piece in kept:
        own |= piece.identity if own.matches(piece.identity) else Identity()
    doubtful = [piece for piece in kept if piece.identity.title and not own.matches(piece.identity)]
    if not _any_differ([own, *(piece.identity for piece in doubtful)]):
        doubtful = []
    return [piece for piece in pieces if piece in doubtful or own.differs(piece.identity)]


def _with_contents(pieces: Sequence[Piece]) -> list[Group]:
    """Make a group of each piece, except that an install directory takes what lies in it."""
    installs = {piece.path for piece in pieces if piece.kind is Kind.INSTALL}
    inside: defaultdict[str | None, list[Piece]] = defaultdict(list)
    for piece in pieces:
        holders = (folder for folder in folders_above(piece.path) if folder in installs)
        inside[None if piece.path in installs else next(holders, None)].append(piece)
    groups = []
    for piece in inside[None]:
        strays = strays_among(inside[piece.path], piece.identity)
        own = [piece, *(each for each in inside[piece.path] if each not in strays)]
        groups.append(Group(own, reduce(or_, (each.identity for each in own)), strays))
    return groups


def _vagueness(group: Group) -> tuple[bool, ...]:
    """Sort groups with ids first, so that a name which two attempts share cannot join them."""
    identity = group.identity
    return not identity.infra_id, not identity.cluster_id, not identity.title


def _may_join(one: Group, other: Group) -> bool:
    """Return whether two groups may be one case. Unnamed bundles of one kind may not."""
    if one.identity.title and other.identity.title:
        return not one.identity.differs(other.identity)
    ours, theirs = ([p for p in g.pieces if not _is_plain_log(p)] for g in (one, other))
    return not any(
        a.kind is b.kind and not (is_within(a.path, b.path) or is_within(b.path, a.path))
        for a in ours
        for b in theirs
    )


def _is_plain_log(piece: Piece) -> bool:
    """Return whether the piece is a loose log, of which a cluster may have any number."""
    usual = posixpath.basename(piece.path) == names.LOG
    return piece.kind in (Kind.LOG, Kind.INSTALLERS_LOG) and not usual


def _any_differ(identities: Iterable[Identity]) -> bool:
    return any(one.differs(other) for one, other in combinations(set(identities), 2))


def _joined(groups: list[Group], parts: list[Group]) -> list[Group]:
    """Merge the parts into the first of them, and return the remaining groups."""
    first, rest = parts[0], set(parts[1:])
    for part in parts[1:]:
        first.pieces += part.pieces
        first.strays += part.strays
        first.folders |= part.folders
        first.identity |= part.identity
    return [group for group in groups if group not in rest]
