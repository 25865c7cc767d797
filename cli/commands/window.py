import argparse
import os
from contextlib import suppress

from bootmedic.cli import signals
from bootmedic.cli.arguments import options_from
from bootmedic.cli.display import has_display
from bootmedic.core.case.options import Options
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.practice.scenarios import Scenario


def run(arguments: argparse.Namespace) -> int:
    require_display()
    return open_window(options_from(arguments), path=arguments.path, guided=arguments.guided)


def require_display() -> None:
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise UnusableInput(
            "There is no display to open the window on.",
            "For the same diagnosis as text, run `bootmedic diagnose PATH`; "
            "`bootmedic --help` lists the commands.",
        )


def open_window(
    options: Options,
    path: str | None = None,
    scenario: Scenario | None = None,
    *,
    guided: bool = False,
) -> int:
    """Run the window. A signal closes it, which is no failure."""
    with suppress(KeyboardInterrupt), signals.deferred() as interrupted:
        try:
            from bootmedic.gui.app import run_app
        except ImportError as error:
            raise BootmedicError(
                f"The window cannot start: {error}.",
                "Install the missing library (in a clone, `python3 installer/dev.py setup` does "
                "that), or use `bootmedic diagnose PATH`.",
            ) from error
        return run_app(options, path, scenario, guided=guided, interrupted=interrupted)
    return 0
