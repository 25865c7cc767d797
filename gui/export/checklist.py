"""Provides a tree with check boxes. Only visible rows cost anything, so it holds thousands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeView

from bootmedic.core.model.status import Status
from bootmedic.gui import theme
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.table import Index
from bootmedic.gui.widgets.text import tooltip

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


@dataclass(eq=False)
class Entry:
    """One row, which is a group if it has children. Its key is unique among the leaves."""

    key: str
    cells: Sequence[str]
    children: Sequence[Entry] = ()
    status: Status | None = None  # dresses the second cell
    required: bool = False  # so it cannot be unticked
    parent: Entry | None = field(default=None, init=False)
    row: int = field(default=0, init=False)
    ticked: int = field(default=0, init=False)  # of its leaves

    def __post_init__(self) -> None:
        self.total: int = sum(child.total for child in self.children) or 1
        for row, child in enumerate(self.children):
            child.parent, child.row = self, row

    def leaves(self) -> Iterator[Entry]:
        """Yield the leaves below this entry."""
        for child in self.children:
            yield from child.leaves() if child.children else (child,)

    def tick(self, wanted: Callable[[str], bool]) -> None:
        for child in self.children:
            child.tick(wanted)
        if self.children:
            self.ticked = sum(child.ticked for child in self.children)
        else:
            self.ticked = self.required or wanted(self.key)

    @property
    def state(self) -> Qt.CheckState:
        if self.ticked == self.total:
            return Qt.CheckState.Checked
        return Qt.CheckState.PartiallyChecked if self.ticked else Qt.CheckState.Unchecked


class _Model(QAbstractItemModel):
    toggled = Signal()

    def __init__(self, titles: Sequence[str], row_height: int, parent: Checklist) -> None:
        super().__init__(parent)
        self.root = Entry("", ())
        self._titles, self._size = titles, QSize(0, row_height)

    def entry(self, index: Index) -> Entry:
        entry: Entry = index.internalPointer() if index.isValid() else self.root
        return entry

    def index_of(self, entry: Entry | None) -> QModelIndex:
        return self.createIndex(entry.row, 0, entry) if entry and entry.parent else _ROOT

    def index(self, row: int, column: int, parent: Index = _ROOT) -> QModelIndex:
        children = self.entry(parent).children
        exists = 0 <= row < len(children) and 0 <= column < len(self._titles)
        return self.createIndex(row, column, children[row]) if exists else _ROOT

    def parent(self, index: Index = _ROOT) -> QModelIndex:  # type: ignore[override]
        return self.index_of(self.entry(index).parent)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.column() > 0 else len(self.entry(parent).children)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return self._titles[section] if role == _Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        fixed = index.column() or self.entry(index).required
        return _FLAGS if fixed else _FLAGS | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = 0) -> Any:
        if not index.isValid():
            return None
        entry, column = self.entry(index), index.column()
        status = entry.status if column == 1 else None
        match role:
            case _Role.DisplayRole:
                return entry.cells[column]
            case _Role.ToolTipRole:
                return tooltip(entry.cells[column] if column else entry.key)
            case _Role.SizeHintRole:
                return self._size
            case _Role.CheckStateRole if not column and not entry.required:
                return entry.state.value
            case _Role.DecorationRole if not column and entry.required:
                return icons.icon("check")
            case _Role.DecorationRole if status:
                return icons.icon(status.icon, status.colour)
            case _Role.ForegroundRole if column or not entry.ticked:
                return theme.colour(status.colour if status else "muted")
        return None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole or not index.isValid():
            return False
        entry, wanted = self.entry(index), Qt.CheckState(value) == Qt.CheckState.Checked
        entry.tick(lambda _: wanted)
        while above := entry.parent:
            above.ticked, entry = sum(child.ticked for child in above.children), above
        self.dataChanged.emit(index, index)
        self.toggled.emit()
        return True


class Checklist(QTreeView):
    """A tree whose leaves can be ticked, singly or by group."""

    toggled = Signal()  # by the user
    chosen = Signal(object)  # the Entry that became current

    def __init__(self, name: str, first_title: str, widths: dict[str, int]) -> None:
        """`widths` has the other columns' titles, and their widths in characters."""
        super().__init__()
        self._model = _Model([first_title, *widths], self.fontMetrics().height() + 11, self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.setIconSize(QSize(16, 16))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header, cell = self.header(), self.fontMetrics().horizontalAdvance("0")
        header.setStyleSheet("QHeaderView::section { padding: 7px 4px; }")
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for position, width in enumerate(widths.values(), 1):
            header.resizeSection(position, width * cell + 10)
        self._model.toggled.connect(self.viewport().update)
        self._model.toggled.connect(self.toggled)
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def root(self) -> Entry:
        return self._model.root

    def fill(self, entries: Sequence[Entry], wanted: Callable[[str], bool]) -> None:
        self._model.beginResetModel()
        earlier, self._model.root = self.root, Entry("", (), entries)
        self.root.tick(wanted)
        self._model.endResetModel()
        del earlier  # Qt pointed into it until now
        self.setRootIsDecorated(any(entry.children for entry in entries))

    def tick(self, wanted: Callable[[str], bool]) -> None:
        self.root.tick(wanted)
        self.viewport().update()

    def relabel(self, entries: Sequence[Entry]) -> None:
        """Copy the cells from entries that are arranged as this tree's are."""

        def copy(own: Sequence[Entry], others: Sequence[Entry]) -> None:
            for entry, other in zip(own, others, strict=True):
                entry.cells = other.cells
                copy(entry.children, other.children)

        copy(self.root.children, entries)
        self.viewport().update()

    def keys(self, *, ticked: bool) -> list[str]:
        return [leaf.key for leaf in self.root.leaves() if bool(leaf.ticked) == ticked]

    def select(self, key: str) -> None:
        """Make that leaf the current row, opening the groups that lead to it."""
        index = self._model.index_of(next((e for e in self.root.leaves() if e.key == key), None))
        self.setCurrentIndex(index)
        self.scrollTo(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Space tick in any column. Qt does so only in the first."""
        index = self.currentIndex().siblingAtColumn(0)
        if event.key() == Qt.Key.Key_Space and index.isValid():
            whole = self._model.entry(index).state == Qt.CheckState.Checked
            state = Qt.CheckState.Unchecked if whole else Qt.CheckState.Checked
            self._model.setData(index, state, _Role.CheckStateRole)
        else:
            super().keyPressEvent(event)

    def _announce(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self._model.entry(index))
