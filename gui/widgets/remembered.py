"""Keeps the sizes that the user dragged into place, for the next window and the next start."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter

from bootmedic.core.storage.preferences import Layout, LayoutPart

if TYPE_CHECKING:
    from bootmedic.gui.widgets.column_widths import ColumnWidths

_stored: dict[str, str] = {}
_changed: dict[str, str] = {}


def load(layout: Layout) -> None:
    _changed.clear()
    _stored.clear()
    _stored.update((part.name, part.state) for part in layout.parts)


def merged_into(layout: Layout) -> Layout:
    """Apply only this program's changes, so that another running bootmedic's stay."""
    parts = {part.name: part.state for part in layout.parts} | _changed
    return Layout(tuple(LayoutPart(name, state) for name, state in parts.items()))


def has_changed() -> bool:
    return bool(_changed)


def state(name: str) -> QByteArray:
    """Return a saved state, or an empty one. Qt ignores a state that it cannot use."""
    return QByteArray.fromBase64(
        (_changed.get(name) or _stored.get(name, "")).encode("ascii", "ignore")
    )


def note(name: str, new: QByteArray) -> None:
    if new != state(name):
        _changed[name] = new.toBase64().toStdString()


def keep_split(name: str, splitter: QSplitter) -> None:
    splitter.restoreState(state(name))
    splitter.splitterMoved.connect(lambda: note(name, splitter.saveState()))


def keep_columns(name: str, widths: ColumnWidths) -> None:
    header = widths.header
    name = f"{name}-{header.count()}"  # a state for other columns would scramble these
    if header.restoreState(state(name)):
        header.model().sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
    for changed in (widths.dragged, header.sortIndicatorChanged):
        changed.connect(lambda: note(name, widths.state()))
