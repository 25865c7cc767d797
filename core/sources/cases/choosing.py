"""Names each case in a folder or an archive by a path that opens it, and finds it again."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bootmedic.core.errors import Choice, SeveralCases, UnusableInput
from bootmedic.core.sources.cases.grouping import Group
from bootmedic.core.sources.cases.piece import Kind
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.scope import CaseScope, folders_above, is_within
from bootmedic.core.wording import count, listing

MARK = "#"  # PATH#PART is the case in PATH that PART belongs to


def split_part(path: Path) -> tuple[Path, str | None]:
    """Split PATH#PART into its two parts, unless the whole is the name of a real file."""
    whole = str(path)
    if not path.exists():
        for at in reversed(range(len(whole))):
            if whole[at] == MARK and Path(whole[:at]).exists():
                return Path(whole[:at]), Path(whole[at + 1 :]).as_posix()
    return path, None


def chosen(groups: Sequence[Group], part: str | None, label: str, folder: Path | None) -> Group:
    """Return the case that `part` names. `folder` is what was opened, if it is a folder.

    Raises UnusableInput, which is SeveralCases if there is no `part`.
    """
    if part is None:
        raise SeveralCases(label, [_choice(group, groups, label, folder) for group in groups])
    wanted = "" if part == "." else part
    found = [group for group in groups if wanted in case_scope(group, groups).own] or [
        group for group in groups if any(is_within(path, wanted) for path in group.paths())
    ]
    if len(found) != 1:
        raise UnusableInput(f"{part} is not one case in {label}.", f"Open {label} to list them.")
    return found[0]


def case_scope(group: Group, groups: Sequence[Group]) -> CaseScope:
    """Return a case's paths: each piece, with the folders around it that no other case uses."""
    others = [path for each in groups if each is not group for path in each.paths()]
    shared = {"", *others, *(folder for path in others for folder in folders_above(path))}
    paths = group.paths()
    bundles = [p.path for g in groups if g is not group for p in g.pieces if p.kind.is_bundle]
    logs = set(group.paths(Kind.LOG))
    own = []
    for path in paths:
        around = [path, *(folder for folder in folders_above(path) if folder not in shared)]
        if path in logs and any(is_within(path, bundle) for bundle in bundles):
            around = [path]  # left over in that bundle, whose files lie all around it
        whole = (
            each
            for each in around
            if (naming.is_archive(each) or each in group.paths(Kind.INSTALL))
            and all(is_within(piece, each) for piece in paths)
        )
        own.append(next(whole, around[-1]))
    outermost = [path for path in own if not set(folders_above(path)) & set(own)]
    strays = [piece.path for piece in group.strays]
    return CaseScope(tuple(dict.fromkeys(outermost)), ("", *others, *strays))


def apart(groups: Sequence[Group], installs: Sequence[str]) -> list[Group]:
    """Split each install directory off as its own case: opening it reads nothing outside."""
    result = []
    for group in groups:
        rest = group.pieces
        for install in sorted(set(installs) & set(group.paths(Kind.INSTALL)), reverse=True):
            inside = [piece for piece in rest if is_within(piece.path, install)]
            rest = [piece for piece in rest if piece not in inside]
            result.append(Group(inside, group.identity))
        if any(piece.is_notable for piece in rest):
            result.append(Group(rest, group.identity, group.strays))
    return sorted(result, key=Group.paths)


def _choice(group: Group, groups: Sequence[Group], label: str, folder: Path | None) -> Choice:
    own = case_scope(group, groups).own
    others = (path for each in groups if each is not group for path in each.paths())
    alone = len(own) == 1 and not any(is_within(path, own[0]) for path in others)
    if folder and alone and (folder / own[0]).exists():
        path = str(folder / own[0])
    else:
        path = f"{label}{MARK}{own[0] or '.'}"
    kinds = Counter(piece.kind for piece in group.pieces)
    contents = ", ".join(_counted(kind, kinds[kind]) for kind in Kind if kind in kinds)
    name = listing([each or Path(label).name for each in own], most=3)
    return Choice(path, name, f"{group.identity.title or 'Cluster not named'}: {contents}")


def _counted(kind: Kind, number: int) -> str:
    return kind if number == 1 else count(number, kind, re.sub("y$", "ie", kind) + "s")
