"""Puts a step's command at a host's prompt. It runs when the user presses Enter there."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bootmedic.gui.terminal.page.actions import Terminals


def place_at_prompt(terminals: Terminals, host: str, command: str) -> None:
    tab = terminals.page.tab
    if not (tab and tab.current.host == host and tab.current.is_open):
        terminals.open([host])
    if (tab := terminals.page.tab) is None or tab.current.host != host:
        return
    pane, waiting = tab.current, [command]

    def place() -> None:
        if waiting and pane.is_open:
            pane.view.place(waiting.pop())

    pane.changed.connect(place)
    place()
