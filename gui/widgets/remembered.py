"""Keeps the sizes that the user dragged into place, for the next window and the next start."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QHeaderView, QSplitter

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


def keep_columns(name: str, widths: ColumnWidths, *, newest: int) -> None:
    """`newest` is the position of the column that an earlier release's table lacks."""
    header = widths.header
    # A state for other columns would scramble these.
    earlier, name = f"{name}-{header.count() - 1}", f"{name}-{header.count()}"
    if header.restoreState(state(name)) or _carry_over(state(earlier), header, newest):
        header.model().sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
    for changed in (widths.dragged, header.sortIndicatorChanged):
        changed.connect(lambda: note(name, widths.state()))


def _carry_over(saved: QByteArray, header: QHeaderView, newest: int) -> bool:
    """Take the widths and the order from the state of a header without the column `newest`."""
    columns = [at for at in range(header.count()) if at != newest]
    model, earlier = QStandardItemModel(0, len(columns)), QHeaderView(header.orientation())
    earlier.setModel(model)
    if not earlier.restoreState(saved):
        return False
    for was, at in enumerate(columns):
        if header.sectionResizeMode(at) == QHeaderView.ResizeMode.Interactive:
            header.resizeSection(at, earlier.sectionSize(was))
        if was == earlier.sortIndicatorSection():
            header.setSortIndicator(at, earlier.sortIndicatorOrder())
    return True
