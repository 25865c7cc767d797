"""Shows the command palette, which finds any available command or host by a few letters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from bootmedic.gui.dialogs.picker import Choice, Picker
from bootmedic.gui.frame.base_window import BaseWindow
from bootmedic.gui.menus import MENUS, plain

if TYPE_CHECKING:
    from bootmedic.gui.frame.views import Views


def show_palette(window: BaseWindow) -> None:
    choices = [*_commands(window), *(_hosts(window.views) if window.views else ())]
    Picker(window, "Run a command", choices, "Type words in any order, such as: terminal master-1")


def _commands(window: BaseWindow) -> Iterator[Choice]:
    for menu, commands in MENUS.items():
        for command in filter(None, commands):
            action = window.menus.actions[command.name]
            if action.isEnabled() and command.name != "palette":
                state = ("on" if action.isChecked() else "off") if command.checkable else ""
                detail = "  ·  ".join(filter(None, (plain(menu), command.keys, state)))
                yield Choice(plain(command.text), detail, action.trigger)


def _hosts(views: Views) -> Iterator[Choice]:
    view, snapshot = views.view, views.view.session.diagnosis.snapshot
    verbs: dict[str, Callable[[str], object]] = {"Show": view.show_host}
    if not snapshot.recorded:
        verbs["Terminal on"] = view.open_terminal
    for host in snapshot.hosts:
        detail = "  ·  ".join(["Host", *(each.address for each in host.addresses)])
        for verb, act in verbs.items():
            yield Choice(
                f"{verb} {host.name}", detail, partial(views.in_full_view, partial(act, host.name))
            )
