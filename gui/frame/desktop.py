"""Manages what all the windows share: the preferences, the remembered layout, and quitting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from bootmedic.core.case.options import DEFAULT_TIMEOUT, LONGEST_TIMEOUT, Options
from bootmedic.core.concurrency import spawn
from bootmedic.core.storage.preferences import Preferences, PreferenceStore
from bootmedic.gui import theme
from bootmedic.gui.frame.base_window import BaseWindow
from bootmedic.gui.widgets import remembered

if TYPE_CHECKING:
    from bootmedic.core.case.environment import Environment
    from bootmedic.core.storage.store import Store

_CLEAN_UP_SECONDS = 1.5


class Desktop:
    """Holds the open windows, and what they share."""

    def __init__(self, environment: Environment | None) -> None:
        """This reads two small files on the GUI thread: nothing can be drawn without them."""
        self.environment = environment
        self.store = store = environment.store if environment else PreferenceStore.of_user()
        self.windows: list[BaseWindow] = []
        self._closed: BaseWindow | None = None  # Qt still holds the one that is closing
        self._clean_ups: list[Future[object]] = []
        self._layout = store.layout()
        remembered.load(self._layout.value)
        self.preferences = store.preferences()
        self.show(self.preferences.value)

    @property
    def front(self) -> BaseWindow | None:
        widget = QApplication.activeWindow()
        while widget and (parent := widget.parentWidget()):
            widget = parent.window()
        return next((each for each in self.windows if each is widget), None) or next(
            reversed(self.windows), None
        )

    def full_store(self) -> Store:
        """Return the whole data folder. It is slow to import, so call it in the background."""
        from bootmedic.core.storage.store import Store

        return self.environment.store if self.environment else Store.of_user()

    def show(self, preferences: Preferences) -> None:
        self.shown = preferences
        theme.prefer(preferences)

    def preferred(self, options: Options) -> Options:
        timeout = self.shown.timeout
        if timeout and 0 < timeout <= LONGEST_TIMEOUT and options.timeout == DEFAULT_TIMEOUT:
            return replace(options, timeout=timeout)
        return options

    def clean_up(self, work: Callable[[], object]) -> None:
        """Run the work in the background. The last window to close waits a moment for it."""
        self._clean_ups = [each for each in self._clean_ups if not each.done()]
        self._clean_ups.append(spawn(work, "close"))

    def forget(self, window: BaseWindow) -> None:
        if window not in self.windows:
            return
        self.windows.remove(window)
        self._closed = window
        if remembered.has_changed():
            self.clean_up(lambda: self._layout.update(remembered.merged_into))
        if self.windows:
            window.deleteLater()
        else:
            wait(self._clean_ups, _CLEAN_UP_SECONDS)

    def quit(self) -> None:
        """Close all the windows, once the user has agreed for each that has something to lose."""
        self._ask_each(self.windows.copy())

    def close_all(self) -> None:
        for window in self.windows.copy():
            window.close()

    def _ask_each(self, waiting: Sequence[BaseWindow]) -> None:
        waiting = [each for each in waiting if each in self.windows and each.asks_before_leaving]
        if waiting:
            waiting[0].bring_forward()
            waiting[0].confirm_leaving(partial(self._ask_each, waiting[1:]))
        else:
            self.close_all()
