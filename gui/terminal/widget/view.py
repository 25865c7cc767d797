"""Assembles the terminal widget."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QClipboard, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QMenu, QScrollBar, QWidget

from bootmedic.core.terminal import selection
from bootmedic.core.terminal.emulator import Emulator
from bootmedic.core.terminal.keys import Paste, Typed, encode, one_line, safe_to_paste
from bootmedic.gui import theme
from bootmedic.gui.terminal.widget.find_bar import FindBar
from bootmedic.gui.terminal.widget.keyboard import Command, shortcut_text
from bootmedic.gui.terminal.widget.paste import confirm_paste
from bootmedic.gui.terminal.widget.pump import Pump
from bootmedic.gui.terminal.widget.screen import Screen
from bootmedic.gui.terminal.widget.viewport import Viewport
from bootmedic.gui.widgets.layout import row

_CATCH_UP_SECONDS = 1


class TerminalView(QWidget):
    """A terminal to put in a window: bytes come in by `feed`, and go out by `outgoing`."""

    outgoing = Signal(bytes)
    """Everything for the host: keys, pastes, mouse reports and answers."""
    typed = Signal(object)
    """The user's keys, text and pastes, as records that another terminal can `send`."""
    resized = Signal(int, int)
    focused = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.extra_actions: list[QAction] = []
        self._emulator = Emulator()
        self._viewport = Viewport(self._emulator)
        self._pump = Pump(self, self._emulator)
        self.display = Screen(self._viewport)
        self.scrollbar = QScrollBar(Qt.Orientation.Vertical)
        self.scrollbar.setAccessibleName("Scrollback")
        self.setLayout(row((self.display, 1), self.scrollbar, spacing=0))
        self.find_bar = FindBar(self, self.display)
        self.setFocusProxy(self.display)
        self.setAccessibleName("Terminal")
        self._update_scrollbar()

        self._pump.answered.connect(self.outgoing)
        self._pump.advanced.connect(self.display.refresh_soon)
        self.scrollbar.valueChanged.connect(self._scroll_to_bar)
        self.display.refreshed.connect(self._update_scrollbar)
        self.display.resized.connect(self._pump.run_soon)
        self.display.resized.connect(self.resized)
        self.display.typed.connect(self._type)
        self.display.commanded.connect(self._run)
        self.display.focus_changed.connect(self._report_focus)
        self.display.menu_wanted.connect(self._show_menu)
        self.display.pointer.outgoing.connect(self.outgoing)
        self.display.pointer.selected.connect(self._offer_selection)
        self.display.pointer.middle_clicked.connect(self._paste_selection)

    @property
    def grid_size(self) -> tuple[int, int]:
        return self._emulator.columns, self._emulator.rows

    def feed(self, data: bytes) -> None:
        """Take output from any thread. All but the GUI's wait while the terminal is behind."""
        self._pump.feed(data)

    def close_feed(self) -> None:
        """Release a waiting `feed`, and drop whatever comes later."""
        self._pump.close()

    def reset_modes(self) -> None:
        """Reset the modes after the output fed so far, for a connection that has dropped."""
        self._pump.after_output(self._emulator.reset_modes)
        self._pump.run()

    def send(self, record: Typed) -> None:
        self._viewport.follow()
        self._viewport.selection = None
        self.display.refresh_soon()
        self.outgoing.emit(encode(record, self._emulator.modes))

    def place(self, text: str) -> None:
        """Put a command at the prompt, for the user to run."""
        if command := one_line(text):
            self._type(Paste(command))

    def screen_text(self, *, catch_up: bool = True) -> str:
        """Return the text of the visible rows."""
        if catch_up:
            self._pump.run(_CATCH_UP_SECONDS)
        return self._emulator.screen_text(self._viewport.top)

    def all_text(self) -> str:
        """Return all the text, with the scrollback and with wrapped lines whole."""
        self._pump.run(_CATCH_UP_SECONDS)
        return self._emulator.all_text()

    def selected_text(self) -> str:
        self._viewport.forget_stale()
        region = self._viewport.selection
        return selection.text_of(self._emulator, region) if region else ""

    def copy(self) -> None:
        if text := self.selected_text():
            QApplication.clipboard().setText(text)

    def paste(self) -> None:
        self._paste(QApplication.clipboard().text())

    def select_all(self) -> None:
        self._viewport.forget_stale()
        self._viewport.selection = selection.everything(self._emulator)
        self.display.refresh()

    def start_find(self) -> None:
        region = self._viewport.selection
        short = region and region.start.row == region.end.row
        text = self.selected_text() if short else ""
        self._viewport.selection = None
        self.find_bar.start(text)

    def zoom(self, step: int) -> None:
        """Make the text larger or smaller by so many steps. 0 goes back to the usual size."""
        self.display.zoom(step)

    def clear_scrollback(self) -> None:
        self._emulator.engine.clear_scrollback()
        self.display.refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:  # behind the scrollbar
            painter.fillRect(event.rect(), theme.colour("surface"))

    def _type(self, record: Typed) -> None:
        self.send(record)
        self.typed.emit(record)

    def _paste(self, text: str) -> None:
        text = safe_to_paste(text)
        if "\n" in text:
            confirm_paste(self, text, partial(self._type, Paste(text)))
        elif text:
            self._type(Paste(text))

    def _offer_selection(self) -> None:
        clipboard = QApplication.clipboard()
        if clipboard.supportsSelection() and (text := self.selected_text()):
            clipboard.setText(text, QClipboard.Mode.Selection)

    def _paste_selection(self) -> None:
        if QApplication.clipboard().supportsSelection():
            self._paste(QApplication.clipboard().text(QClipboard.Mode.Selection))

    def _run(self, command: Command) -> None:
        top, page, scroll = self._viewport.top, self._emulator.rows - 1, self.display.scroll_to
        actions: dict[Command, Callable[[], None]] = {
            Command.COPY: self.copy,
            Command.PASTE: self.paste,
            Command.FIND: self.start_find,
            Command.ZOOM_IN: partial(self.zoom, 1),
            Command.ZOOM_OUT: partial(self.zoom, -1),
            Command.ZOOM_RESET: partial(self.zoom, 0),
            Command.PAGE_UP: partial(scroll, top - page),
            Command.PAGE_DOWN: partial(scroll, top + page),
            Command.OLDEST: partial(scroll, self._emulator.engine.first),
            Command.NEWEST: partial(scroll, self._emulator.end),
        }
        actions[command]()

    def _report_focus(self, gained: bool) -> None:
        if self._emulator.modes.focus_reports:
            self.outgoing.emit(b"\x1b[I" if gained else b"\x1b[O")
        if gained:
            self.focused.emit()

    def _update_scrollbar(self) -> None:
        engine = self._emulator.engine
        with QSignalBlocker(self.scrollbar):
            self.scrollbar.setRange(0, engine.top - engine.first)
            self.scrollbar.setPageStep(self._emulator.rows)
            self.scrollbar.setValue(self._viewport.top - engine.first)
        self.scrollbar.setEnabled(engine.top > engine.first)

    def _scroll_to_bar(self, value: int) -> None:
        at_end = value == self.scrollbar.maximum()  # more rows may have come since it was set
        self.display.scroll_to(
            self._emulator.end if at_end else self._emulator.engine.first + value
        )

    def _show_menu(self, where: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        copy = menu.addAction(f"Copy\t{shortcut_text(Command.COPY)}", self.copy)
        copy.setEnabled(self._viewport.selection is not None)
        menu.addAction(f"Paste\t{shortcut_text(Command.PASTE)}", self.paste)
        menu.addAction("Select all", self.select_all)
        menu.addAction(f"Find…\t{shortcut_text(Command.FIND)}", self.start_find)
        menu.addSeparator()
        menu.addAction("Clear scrollback", self.clear_scrollback)
        menu.addSeparator()
        menu.addActions(self.extra_actions)
        menu.popup(where)
