"""Shows one tab of terminals."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from bootmedic.core.terminal.keys import Typed
from bootmedic.core.wording import listing
from bootmedic.gui.terminal.page.pane import Pane
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import column, frame, row
from bootmedic.gui.widgets.text import Elided

ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Tab(QWidget):
    """Panes in nested splits, which can share what is typed."""

    changed = Signal()
    emptied = Signal()

    def __init__(self, panes: Sequence[Pane]) -> None:
        """Lay the panes out as a grid."""
        super().__init__()
        self.panes: list[Pane] = []
        self.current = panes[0]
        self.broadcasting = False
        self._root = _splitter(DOWN)
        self._targets = Elided(bold=True)
        stop = Button("Stop", lambda: self.set_broadcasting(False))
        self._banner = frame(
            row(Glyph("broadcast", "warn"), (self._targets, 1), stop, margins=(12, 4, 4, 4)), "warn"
        )
        self.setLayout(column(self._banner, (self._root, 1), spacing=6))
        across = math.ceil(math.sqrt(len(panes)))
        for start in range(0, len(panes), across):
            line = _splitter(ACROSS)
            self._root.addWidget(line)
            for pane in panes[start : start + across]:
                line.addWidget(pane)
                self._adopt(pane)
            _even(line)
        _even(self._root)
        self._mark()

    @property
    def title(self) -> str:
        first, *others = self.panes or [self.current]
        return first.title + (f" +{len(others)}" if others else "")

    @property
    def joined(self) -> list[Pane]:
        return [p for p in self.panes if self.broadcasting and p.joined.isChecked() and p.is_open]

    def split(self, pane: Pane, direction: Qt.Orientation) -> None:
        parent = _parent(self.current)
        position = parent.indexOf(self.current)
        if parent.orientation() != direction:
            sizes, inner = parent.sizes(), _splitter(direction)
            parent.insertWidget(position, inner)
            inner.addWidget(self.current)
            parent.setSizes(sizes)
            parent, position = inner, 0
        parent.insertWidget(position + 1, pane)
        _even(parent)
        self._adopt(pane)
        self.focus(pane)

    def close_pane(self, pane: Pane) -> None:
        position = self.panes.index(pane)
        self.panes.remove(pane)
        pane.stop()
        gone: QWidget = pane
        while (parent := _parent(gone)) is not self._root and parent.count() == 1:
            gone = parent
        gone.hide()
        gone.setParent(self)  # out of its splitter at once, so that the next close counts right
        gone.deleteLater()
        if not self.panes:
            self.emptied.emit()
            return
        self.broadcasting &= len(self.panes) > 1
        self.focus(self.panes[max(position - 1, 0)] if pane is self.current else self.current)

    def focus(self, pane: Pane) -> None:
        self._note_focus(pane)
        pane.setFocus()

    def focus_next(self, step: int) -> None:
        self.focus(self.panes[(self.panes.index(self.current) + step) % len(self.panes)])

    def set_broadcasting(self, on: bool) -> None:
        self.broadcasting = on and len(self.panes) > 1
        self.focus(self.current)

    def _adopt(self, pane: Pane) -> None:
        self.panes.append(pane)
        pane.changed.connect(self._mark)
        pane.close_asked.connect(partial(self.close_pane, pane))
        pane.view.focused.connect(partial(self._note_focus, pane))
        pane.view.typed.connect(partial(self._share, pane))

    def _note_focus(self, pane: Pane) -> None:
        if pane in self.panes:
            self.current = pane
            self._mark()

    def _share(self, source: Pane, typed: Typed) -> None:
        if source in (joined := self.joined):
            for pane in joined:
                if pane is not source:
                    pane.view.send(typed)

    def _mark(self) -> None:
        for pane in self.panes:
            current = pane is self.current and len(self.panes) > 1
            pane.mark(current=current, broadcasting=self.broadcasting)
        hosts = [pane.host for pane in self.joined]
        self._targets.set(f"What you type goes to {listing(hosts, 6) or 'no other host'}")
        self._banner.setVisible(self.broadcasting)
        self.changed.emit()


def _splitter(direction: Qt.Orientation) -> QSplitter:
    return QSplitter(direction, childrenCollapsible=False, handleWidth=6)


def _parent(widget: QWidget) -> QSplitter:
    parent = widget.parentWidget()
    assert isinstance(parent, QSplitter)
    return parent


def _even(splitter: QSplitter) -> None:
    splitter.setSizes([10_000] * splitter.count())
