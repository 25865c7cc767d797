"""Offers hosts to open a terminal on."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from bootmedic.core.model.host import Role
from bootmedic.core.model.snapshot import Mode, Snapshot
from bootmedic.core.model.status import Status, of_reach
from bootmedic.core.wording import count
from bootmedic.gui.dialogs.picker import Choice
from bootmedic.gui.widgets.buttons import Tile
from bootmedic.gui.widgets.layout import STRETCH, add, clear, column, frame, row, scrolling
from bootmedic.gui.widgets.text import Prose, label

OpenHosts = Callable[[Sequence[str]], object]
_TO_CONNECT = {
    Mode.OFFLINE: "Start bootmedic without --offline.",
    Mode.FILES_ONLY: "Choose Connect on the Overview.",
    Mode.ARCHIVE: "Open the install directory itself to reach its hosts.",
}
_MOST_TILES = 7
_MOST_AT_ONCE = 9
_GROUPS = {Role.MASTER: "Every control-plane host", Role.WORKER: "Every worker"}


def host_choices(snapshot: Snapshot, open_hosts: OpenHosts, *, groups: bool) -> list[Choice]:
    rows = [(h, reach) for h, reach in snapshot.rows.values() if h.addresses and not h.removed]
    choices = [
        Choice(
            host.name,
            " · ".join(
                filter(None, (of_reach(reach).word, reach.best.route_label if reach.best else ""))
            ),
            partial(open_hosts, [host.name]),
            of_reach(reach),
        )
        for host, reach in rows
    ]
    for role, title in _GROUPS.items() if groups else ():
        names = [host.name for host, _ in rows if host.role is role]
        if 1 < len(names) <= _MOST_AT_ONCE:
            detail = f"{count(len(names), 'terminal')} side by side"
            choices.append(
                Choice(
                    title, detail, partial(open_hosts, names), Status("split-right", "muted", "")
                )
            )
    return choices


class Launcher(QWidget):
    """Fills the Terminals page while no terminal is open."""

    def __init__(self, open_hosts: OpenHosts) -> None:
        super().__init__()
        self._open_hosts = open_hosts
        self._titles: list[str] = []
        self._tiles: list[Tile] = []
        self._list = column(spacing=0, margins=6)
        self._card = frame(self._list, "card")
        self._words = Prose(css_class="muted")
        self._words.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        heading = self._heading = label(scale=1.45, bold=True)
        content = frame(
            column((heading, Qt.AlignmentFlag.AlignHCenter), self._words, 6, self._card)
        )
        content.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 60)
        area = scrolling(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, margins=20))
        self.setFocusProxy(area)
        self.setLayout(column(area))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        mode = Mode.ARCHIVE if snapshot.recorded else snapshot.mode
        live = mode is Mode.LIVE
        every = host_choices(snapshot, self._open_hosts, groups=True) if live else []
        choices = every[:_MOST_TILES]
        if [choice.title for choice in choices] != self._titles:
            self._titles = [choice.title for choice in choices]
            self._tiles = [Tile("terminal", choice.title, "", choice.run) for choice in choices]
            clear(self._list)
            add(self._list, *self._tiles)
        for tile, choice in zip(self._tiles, choices, strict=True):
            tile.set_detail(choice.detail)
            if choice.status:
                tile.glyph.set(choice.status.icon, choice.status.colour)
        self._card.setVisible(bool(choices))
        self._heading.setText("Open a terminal" if live else "No terminals here")
        if not live:
            step = _TO_CONNECT[mode]
            self._words.set(f"This case is not connected: only its files were read. {step}")
        elif len(every) > len(choices):
            self._words.set("For any other host, double-click it on the Hosts page.")
        else:
            self._words.set(
                "It takes the route that was found, and your keys stay on this computer."
                if choices
                else "No host's address is known. Add one on the Hosts page."
            )
