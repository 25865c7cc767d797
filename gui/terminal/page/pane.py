"""Shows one shell."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFrame

from bootmedic.core.case.case import Case
from bootmedic.core.model.status import Status
from bootmedic.core.shells.shell import Shell, ShellState, Stage
from bootmedic.core.storage.recording import Recording
from bootmedic.core.text import printable
from bootmedic.core.wording import route_label
from bootmedic.gui import background
from bootmedic.gui.session import Session
from bootmedic.gui.terminal.widget.view import TerminalView
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import column, frame, restyle, row
from bootmedic.gui.widgets.text import Elided, Prose, label

STATUSES = {
    Stage.CONNECTING: Status("status-busy", "accent", "Connecting…"),
    Stage.OPEN: Status("status-good", "good", "Connected"),
    Stage.ENDED: Status("status-removed", "muted", "Ended"),
    Stage.LOST: Status("status-bad", "bad", "Connection lost"),
    Stage.FAILED: Status("status-bad", "bad", "Not connected"),
}
_ENTER = (b"\r", b"\r\n", b"\x1bOM")


class Pane(QFrame):
    """A terminal, with a heading that names its route and a notice for when it has ended."""

    changed = Signal()
    close_asked = Signal()
    _AGAIN, _HOW_AGAIN = "Reconnect", "Press Enter to reconnect."

    def __init__(self, session: Session, host: str, *, forward_keys: bool = False) -> None:
        super().__init__()
        self.host = host
        self.state = ShellState(Stage.CONNECTING)
        self.view = TerminalView()
        self.view.display.setAccessibleName(f"Terminal on {host}")
        self.joined = QCheckBox("Gets your typing")
        self.joined.setChecked(True)
        self.joined.hide()
        self.joined.toggled.connect(self.changed)
        self._glyph = Glyph("status-busy", size=14)
        self._route = Elided(css_class="muted", scale=0.92)
        self._recording = label("● Recording", "error", 0.92)
        self._recording.hide()
        badges = [label("Key forwarded", "caution", 0.92)] if forward_keys else []
        heading = row(
            self._glyph,
            label(host, bold=True, scale=0.95),
            (self._route, 1),
            self._recording,
            *badges,
            self.joined,
            Button(f"Close the terminal on {host}", self.close_asked.emit, "close", "quiet"),
            spacing=7,
            margins=(10, 1, 2, 1),
        )
        self._heading = frame(heading, "strip")
        self._trouble = Prose(scale=0.95)
        self._trouble.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        again = Button(self._AGAIN, self.reconnect, "refresh")
        self._notice = frame(row((self._trouble, 1), again, margins=(12, 8, 8, 8)), "strip")
        self._notice.hide()
        self.setLayout(column(self._heading, (self.view, 1), self._notice, spacing=0, margins=1))
        self.setProperty("css_class", "pane")
        self.setFocusProxy(self.view)
        self._forward_keys = forward_keys
        self.shell = self._new_shell(session.case, background.on_gui_thread(self, self._show_state))
        self.view.outgoing.connect(self._send)
        self.view.resized.connect(self.shell.resize)
        self._recording_watch = QTimer(self, interval=1000)
        self._recording_watch.timeout.connect(self._check_recording)
        self._connect()

    @property
    def title(self) -> str:
        return self.host

    @property
    def is_open(self) -> bool:
        return self.state.stage is Stage.OPEN

    @property
    def has_ended(self) -> bool:
        return self.state.stage not in (Stage.CONNECTING, Stage.OPEN)

    @property
    def whereabouts(self) -> str:
        route = self.state.route
        return STATUSES[self.state.stage].word if route is None else route_label(route)

    def reconnect(self) -> None:
        self._connect()

    def record(self, recording: Recording | None) -> None:
        self.shell.stop_recording()
        self.shell.recording = recording
        self._recording.setText("● Recording")
        self._recording.setVisible(recording is not None)
        self._recording_watch.start()

    def mark(self, *, current: bool, broadcasting: bool) -> None:
        self.joined.setVisible(broadcasting)
        shared = broadcasting and self.joined.isChecked()
        restyle(self._heading, "strip-caution" if shared else "strip")
        restyle(self, "pane-caution" if shared else "pane-current" if current else "pane")

    def stop(self) -> None:
        self.view.close_feed()
        self.shell.close()

    def _new_shell(self, case: Case, on_state: Callable[[ShellState], object]) -> Shell:
        return Shell(case, self.host, self.view.feed, on_state, forward_keys=self._forward_keys)

    def _connect(self) -> None:
        self._show_state(ShellState(Stage.CONNECTING))
        self.shell.size = self.view.grid_size
        self.shell.connect().add_done_callback(
            background.on_gui_thread(self, lambda done: done.result())
        )
        self.view.setFocus()

    def _send(self, data: bytes) -> None:
        if not self.has_ended:
            self.shell.send(data)
        elif data in _ENTER:
            self.reconnect()

    def _show_state(self, state: ShellState) -> None:
        was_open, self.state = self.is_open, state
        status = STATUSES[state.stage]
        self._glyph.set(status.icon, status.colour)
        self._route.set(self.whereabouts)
        self._notice.setVisible(self.has_ended)
        if self.has_ended:
            self._trouble.set(f"{state.detail} {state.next_step} {self._HOW_AGAIN}")
            if was_open:
                self.view.reset_modes()
                self.view.feed(f"\r\n\x1b[2m{printable(state.detail)}\x1b[0m\r\n".encode())
        self.changed.emit()

    def _check_recording(self) -> None:
        if (recording := self.shell.recording) is None:
            self._recording_watch.stop()
        elif recording.trouble:
            self._recording.setText(recording.trouble)
