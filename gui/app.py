"""Starts the window. The engine is imported only after the first paint, off this thread."""

import sys
from types import TracebackType

from PySide6.QtWidgets import QApplication

from bootmedic import __version__
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.practice.scenarios import Scenario
from bootmedic.gui import background, theme
from bootmedic.gui.frame.window import Window

# The GUI thread waits up to this long for the interpreter each time that Qt calls into Python.
# At the default of 5 ms, its longest stall among a dozen busy handshakes is about twice as long.
_SWITCH_SECONDS = 0.0005


def create_app() -> QApplication:
    app = QApplication(["bootmedic"])
    app.setApplicationName("bootmedic")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("bootmedic")
    theme.follow_system(app)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


def run_app(
    options: Options,
    path: str | None,
    scenario: Scenario | None,
    *,
    guided: bool,
    interrupted: CancelToken,
) -> int:
    """Show the window until the user closes it, or `interrupted` is cancelled."""
    app = create_app()
    window = Window(options)
    desktop = window.desktop

    def show_error(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        from bootmedic.gui.dialogs.messages import show_error

        if front := desktop.front:
            show_error(front, error)

    sys.excepthook = show_error

    def show_first_page() -> None:
        if guided and (source := scenario or path):
            window.open_guided(source)
        elif guided:
            window.show_guide()
        elif scenario:
            window.open_practice(scenario)
        elif path:
            window.open_path(path)
        else:
            window.show_start()

    window.once_painted(show_first_page)
    window.show()
    close_all = background.on_gui_thread(app, lambda _: desktop.close_all())
    with interrupted.on_cancel(lambda: close_all(None)):
        return app.exec()
