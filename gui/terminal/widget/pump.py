"""Runs the emulator on the GUI thread, a few milliseconds at a time.

The engine holds the interpreter's lock, so a thread of its own would gain nothing, and every
frame and key would have to wait for it.
"""

import threading
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, QTimer, Signal

from bootmedic.core.terminal.emulator import Emulator
from bootmedic.core.terminal.inbox import Inbox
from bootmedic.gui.background import on_gui_thread

_TURN_SECONDS = 0.004


class Pump(QObject):
    """Feeds the host's output to the emulator in short turns."""

    answered = Signal(bytes)
    advanced = Signal()

    def __init__(self, parent: QObject, emulator: Emulator) -> None:
        super().__init__(parent)
        self._emulator = emulator
        self._gui_thread = threading.get_ident()
        self._steps: Iterator[bytes] = iter(())
        self._again = QTimer(self, singleShot=True, interval=0)
        self._again.timeout.connect(self.run)
        post = on_gui_thread(self, lambda _: self.run_soon())
        inbox = self._inbox = Inbox(lambda: post(None))
        self.destroyed.connect(lambda: inbox.close())  # or a reader would wait for ever

    def feed(self, data: bytes) -> None:
        self._inbox.put(data, wait=threading.get_ident() != self._gui_thread)

    def after_output(self, call: Callable[[], object]) -> None:
        self._inbox.put_call(call)

    def close(self) -> None:
        """Drop further output, and free the scrollback without waiting for a garbage collection."""
        self._inbox.close()
        self._steps = iter(())
        self._emulator.engine.clear_scrollback()

    def run_soon(self) -> None:
        self._again.start()

    def run(self, seconds: float = _TURN_SECONDS) -> None:
        deadline = time.perf_counter() + seconds
        answers = bytearray()
        advanced = False
        while self._step(answers):
            advanced = True
            if time.perf_counter() > deadline:
                self.run_soon()
                break
        if answers:
            self.answered.emit(bytes(answers))
        if advanced:
            self.advanced.emit()

    def _step(self, answers: bytearray) -> bool:
        if (answer := next(self._steps, None)) is not None:
            answers += answer
        elif (item := self._inbox.take()) is None:
            return self._emulator.engine.catch_up()
        elif isinstance(item, bytes):
            self._steps = self._emulator.steps(item)
        else:
            item()
        return True
