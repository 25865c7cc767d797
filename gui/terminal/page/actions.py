"""Carries out the commands of the Terminal menu."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.shells.usual_commands import usual_commands
from bootmedic.core.storage.recording import Recording
from bootmedic.gui import background
from bootmedic.gui.dialogs import messages
from bootmedic.gui.dialogs.access import AccessDialogs
from bootmedic.gui.dialogs.files import choose_new_file
from bootmedic.gui.dialogs.picker import Choice, Picker
from bootmedic.gui.menus import Menus
from bootmedic.gui.session import Session
from bootmedic.gui.terminal.page.debug_pod import choose_node, confirm_pod
from bootmedic.gui.terminal.page.launcher import OpenHosts, host_choices
from bootmedic.gui.terminal.page.page import TerminalsPage
from bootmedic.gui.terminal.page.pane import Pane
from bootmedic.gui.terminal.page.pod_pane import PodPane
from bootmedic.gui.terminal.page.tab import ACROSS, DOWN, Tab

_IN_CONTEXT_MENU = ("split-right", "split-down", "usual-commands", "download", "upload")


class Terminals:
    """Owns the Terminals page, and opens shells on it."""

    def __init__(
        self,
        session: Session,
        access: AccessDialogs,
        menus: Menus,
        parent: QWidget,
        show_page: Callable[[], object],
    ) -> None:
        self.page = page = TerminalsPage(menus, self.open)
        self._session = session
        self._access = access
        self._menus = menus
        self._parent = parent
        self._show_page = show_page
        self.commands: dict[str, Callable[[], object]] = {
            "new-terminal": lambda: self.pick_host("Open a terminal", self.open, groups=True),
            "split-right": partial(self._split, ACROSS),
            "split-down": partial(self._split, DOWN),
            "forward-key": self._open_with_key,
            "debug-pod": partial(choose_node, session, parent, self._open_pod),
            "next-tab": partial(page.show_next_tab, 1),
            "previous-tab": partial(page.show_next_tab, -1),
            "next-pane": self._on_tab(lambda tab: tab.focus_next(1)),
            "previous-pane": self._on_tab(lambda tab: tab.focus_next(-1)),
            "close-terminal": self._on_tab(lambda tab: tab.close_pane(tab.current)),
            "broadcast": self._on_tab(lambda tab: tab.set_broadcasting(not tab.broadcasting)),
            "usual-commands": self._on_tab(lambda tab: self._pick_command(tab.current)),
            "record": self._on_tab(lambda tab: self._toggle_recording(tab.current)),
        }

    def open(self, hosts: Sequence[str], *, forward_keys: bool = False) -> None:
        def proceed() -> None:
            self._show_page()
            self.page.add_tab([self._pane(host, forward_keys) for host in hosts])

        self._access.before_login(hosts, proceed)

    def place_at_prompt(self, host: str, command: str) -> None:
        """Put a command at the host's prompt. It runs when the user presses Enter there."""
        tab = self.page.tab
        if not (tab and tab.current.host == host and tab.current.is_open):
            self.open([host])
        if (tab := self.page.tab) is None or tab.current.host != host:
            return
        pane, waiting = tab.current, [command]

        def place() -> None:
            if waiting and pane.is_open:
                pane.view.place(waiting.pop())

        pane.changed.connect(place)
        place()

    def pick_host(self, title: str, chosen: OpenHosts, *, groups: bool = False) -> None:
        snapshot = self._session.diagnosis.snapshot
        Picker(self._parent, title, host_choices(snapshot, chosen, groups=groups))

    def _pane(self, host: str, forward_keys: bool = False) -> Pane:
        return self._with_menu(Pane(self._session, host, forward_keys=forward_keys))

    def _with_menu(self, pane: Pane) -> Pane:
        pane.view.extra_actions = [self._menus.actions[name] for name in _IN_CONTEXT_MENU]
        return pane

    def _open_pod(self, pod: DebugPod) -> None:
        again = partial(confirm_pod, self._session, self._parent, pod.host, self._open_pod)
        self._show_page()
        self.page.add_tab([self._with_menu(PodPane(self._session, pod, again))])

    def _on_tab(self, act: Callable[[Tab], object]) -> Callable[[], None]:
        """Return a command for the current tab. From another page, it only shows the tab."""

        def run() -> None:
            if (tab := self.page.tab) and self.page.isVisible():
                act(tab)
            else:
                self._show_page()

        return run

    def _split(self, direction: Qt.Orientation) -> None:
        def add(host: str) -> None:
            self._show_page()
            if tab := self.page.tab:
                tab.split(self._pane(host), direction)
            else:
                self.page.add_tab([self._pane(host)])

        self.pick_host(
            "Open a terminal beside this one",
            lambda hosts: self._access.before_login(hosts, partial(add, hosts[0])),
        )

    def _open_with_key(self) -> None:
        def ask(hosts: Sequence[str]) -> None:
            messages.confirm(
                self._parent,
                f"Let {hosts[0]} use the cluster's key?",
                "While this one terminal is open, `ssh` there can log in to the other hosts, and "
                "so can anybody who is root there. The key itself stays on this computer.",
                "Open the terminal",
                lambda: self.open(hosts, forward_keys=True),
            )

        self.pick_host("Open a terminal with the key forwarded", ask)

    def _pick_command(self, pane: Pane) -> None:
        snapshot = self._session.diagnosis.snapshot
        if pane.host not in snapshot.rows:
            return
        commands = usual_commands(snapshot.rows[pane.host][0].role, snapshot.cluster.domain)
        choices = [
            Choice(title, line, partial(pane.view.place, line)) for title, line in commands.items()
        ]
        hint = "The command is placed at the prompt. It runs when you press Enter there."
        Picker(self._parent, f"Usual commands on {pane.host}", choices, hint)

    def _toggle_recording(self, pane: Pane) -> None:
        if recording := pane.shell.recording:
            pane.record(None)
            messages.tell(
                self._parent,
                "The recording is saved",
                f"{recording.path} holds all that the host printed, unredacted. Watch it with "
                "`asciinema play` before you share it.",
            )
            return

        def start(path: str) -> None:
            size = pane.view.grid_size
            background.run(
                pane, lambda: Recording(Path(path), pane.host, size, replace=True), pane.record
            )

        name = f"{pane.host}-{datetime.now().astimezone():%Y%m%d-%H%M%S}.cast"
        choose_new_file(self._parent, f"Record the output of {pane.host}", name, start)
