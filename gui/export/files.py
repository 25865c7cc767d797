"""Arranges a draft's files in folders."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bootmedic.core.bundle import layout
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Member, Missing
from bootmedic.core.model.host import natural_order
from bootmedic.core.wording import size_label
from bootmedic.gui.export.checklist import Entry
from bootmedic.gui.widgets.text import quantity


@dataclass(frozen=True)
class Contents:
    """The files of a draft, and what it lacks."""

    members: dict[str, Member]  # by path
    entries: list[Entry]
    missing: list[Missing]

    @classmethod
    def of(cls, draft: Draft) -> "Contents":
        members = draft.members()
        by_path = {member.path: member for member in members}
        return cls(by_path, _entries(members, ""), draft.missing())


def figures(members: Sequence[Member]) -> str:
    size = size_label(sum(member.size for member in members))
    redactions = sum(member.redactions for member in members)
    return f"{quantity(len(members), 'file')} · {size} · {quantity(redactions, 'redaction')}"


def _entries(members: Sequence[Member], folder: str) -> list[Entry]:
    """Return a folder's files and then its folders. `folder` is empty or ends in a slash."""
    entries: list[Entry] = []
    below: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        name, slash, _ = member.path.removeprefix(folder).partition("/")
        if slash:
            below[name].append(member)
        else:
            required = member.path == layout.MANIFEST
            entries.append(Entry(member.path, _cells(name, [member]), required=required))
    for name, inside in below.items():
        children = _entries(inside, f"{folder}{name}/")
        entries.append(Entry(folder + name, _cells(name, inside), children))
    return sorted(entries, key=lambda entry: (bool(entry.children), natural_order(entry.cells[0])))


def _cells(name: str, members: Sequence[Member]) -> tuple[str, ...]:
    redactions = sum(member.redactions for member in members)
    size = size_label(sum(member.size for member in members))
    return name, size, f"{redactions:,}" if redactions else ""
