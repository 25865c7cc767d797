"""Narrows a folder or an archive to one of its cases, and finds that case's recording."""

from dataclasses import replace
from pathlib import Path

from bootmedic.core.sources import names
from bootmedic.core.sources.cases.choosing import MARK, case_scope, chosen
from bootmedic.core.sources.cases.grouping import Group
from bootmedic.core.sources.cases.piece import Kind
from bootmedic.core.sources.cases.strays import left_out, outermost
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.scope import CaseScope
from bootmedic.core.sources.tree import FileTree, Subtree, listing


def narrowed(
    location: Location, tree: FileTree, groups: list[Group], part: str | None, folder: Path | None
) -> tuple[Location, CaseScope]:
    """Narrow a location to the tree's only case, or to the one that `part` belongs to."""
    if not groups:
        return location, CaseScope()
    only = len(groups) == 1 and part is None
    group = groups[0] if only else chosen(groups, part, location.label, folder)
    strays = outermost(group.strays, [*group.pieces, *group.strays])
    location = replace(location, strays=left_out(strays))
    if only:
        return location, CaseScope(others=tuple(strays))
    recordings = (Subtree(tree, path) for path in group.paths(Kind.OWN_BUNDLE))
    recording = next(filter(listing, recordings), None)
    label = f"{location.label}{MARK}{part}"
    return replace(location, label=label, recording=recording), case_scope(group, groups)


def recording_in(tree: FileTree, depth: int = 1) -> FileTree | None:
    """Return the top folder of the support bundle in the tree, if there is exactly one."""
    folders = [entry.name for entry in listing(tree) if entry.is_folder]
    if names.RECORDING in folders:
        return tree
    inside = (recording_in(Subtree(tree, name), depth - 1) for name in folders[:20] if depth)
    found = list(filter(None, inside))
    return found[0] if len(found) == 1 else None
