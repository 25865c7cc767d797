"""Shows the tree of logs."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from bootmedic.core.logview.outline import Node, outline
from bootmedic.core.model.finding import Severity
from bootmedic.core.model.logs import LogFile
from bootmedic.core.model.status import SEVERITIES
from bootmedic.gui.background import Task
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.text import tooltip

_FEW = 60  # logs, so that every folder starts open
_PATH = Qt.ItemDataRole.UserRole


class LogTree(QTreeWidget):
    """A tree that makes a folder's rows when it opens, since a must-gather has thousands."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._files: Sequence[LogFile] = ()
        self._marked: Mapping[str, Severity] = {}
        self._wanted = self._selected = ""
        self._root = Node("", "")
        self._rows: dict[str, tuple[Node, QTreeWidgetItem]] = {}
        self._opened: dict[str, bool] = {}  # by the user
        self._arranging = Task(self)
        self.setAccessibleName("Logs")
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setIconSize(QSize(16, 16))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.itemExpanded.connect(self._toggled)
        self.itemCollapsed.connect(self._toggled)
        self.currentItemChanged.connect(self._choose)

    def show_logs(self, files: Sequence[LogFile], marked: Mapping[str, Severity]) -> None:
        same = [file.id for file in files] == [file.id for file in self._files]
        if not same or marked != self._marked:
            self._files, self._marked = files, marked
            self._arrange()

    def set_filter(self, text: str) -> None:
        self._wanted = text
        self._arrange()

    def select(self, log_id: str) -> None:
        """Select a log, opening the folders that lead to it. No signal is emitted."""
        self._selected = log_id
        parts = log_id.split("/")
        with QSignalBlocker(self):
            for depth in range(1, len(parts)):
                if (path := "/".join(parts[:depth])) in self._rows:
                    self._open(*self._rows[path])
            if log_id in self._rows:
                self.setCurrentItem(self._rows[log_id][1])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            for node, item in self._rows.values():
                _set_icon(node, item)
        super().changeEvent(event)

    def _arrange(self) -> None:
        files, marked, wanted = self._files, self._marked, self._wanted
        self._arranging.start(lambda _: outline(files, marked, wanted), self._rebuild)

    def _rebuild(self, root: Node) -> None:
        scrolled, was_shown = self.verticalScrollBar().value(), self._selected in self._rows
        with QSignalBlocker(self):
            self._root, self._rows = root, {}
            self.clear()
            self._fill(root, self.invisibleRootItem())
        self.select(self._selected)
        if was_shown:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)

    def _fill(self, folder: Node, parent: QTreeWidgetItem) -> None:
        size = QSize(0, self.fontMetrics().height() + 11)
        for node in folder.children:
            item = QTreeWidgetItem(parent, [node.name])
            item.setData(0, _PATH, node.path)
            item.setSizeHint(0, size)
            holds = f"\nHolds a {node.severity}" if node.severity else ""
            item.setToolTip(0, tooltip(node.path + holds))
            item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, holds.strip())
            _set_icon(node, item)
            self._rows[node.path] = node, item
            if node.children:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                if self._starts_open(node):
                    self._open(node, item)

    def _starts_open(self, node: Node) -> bool:
        if self._wanted.strip():
            return len(self._rows) < 4 * _FEW
        return self._opened.get(node.path, len(self._files) <= _FEW or node.severity is not None)

    def _open(self, node: Node, item: QTreeWidgetItem) -> None:
        if not item.childCount():
            self._fill(node, item)
        item.setExpanded(True)

    def _toggled(self, item: QTreeWidgetItem) -> None:
        self._opened[path := item.data(0, _PATH)] = item.isExpanded()
        if item.isExpanded():
            with QSignalBlocker(self):
                self._open(*self._rows[path])

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item and (node := self._rows[item.data(0, _PATH)][0]).file:
            self._selected = node.path
            self.chosen.emit(node.file)


def _set_icon(node: Node, item: QTreeWidgetItem) -> None:
    name, colour = "folder" if node.children else "file", "muted"
    if node.severity:
        status = SEVERITIES[node.severity]
        name, colour = name if node.children else status.icon, status.colour
    item.setIcon(0, icons.icon(name, colour))
