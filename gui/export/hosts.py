"""Asks which hosts to collect from."""

from collections.abc import Collection
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bootmedic.core.export.draft import usual_request
from bootmedic.core.model.host import Role, natural_order
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.model.status import of_reach
from bootmedic.gui.background import Task
from bootmedic.gui.export.checklist import Checklist, Entry
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import STRETCH, column, row
from bootmedic.gui.widgets.text import label

_MOST_UNGROUPED = 6  # hosts of one role
_ROLES = list(Role)


class HostChoice(QWidget):
    """A checklist of hosts. It follows the usual choice until the user ticks something."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.ready = False
        self._session = session
        self._follows_usual = True
        self._listed: list[tuple[Role, str]] = []
        self._asking = Task(self)
        self.tree = Checklist("Hosts to collect from", "Host", {"SSH": 19, "Role": 12})
        self.tree.toggled.connect(self._take_over)
        self._tally = label(css_class="muted", scale=0.95)
        heading = row(
            label("Hosts", scale=0.95, bold=True),
            6,
            self._tally,
            STRETCH,
            Button("The usual", self._choose_usual, css_class="quiet"),
            Button("All", lambda: self._choose(self._names()), css_class="quiet"),
            Button("None", lambda: self._choose(()), css_class="quiet"),
            spacing=2,
        )
        self.setLayout(column(heading, (self.tree, 1), spacing=2))
        session.diagnosed.connect(self._show_hosts)
        self._show_hosts(session.diagnosis)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.tree.keys(ticked=True))

    def _names(self) -> set[str]:
        return {name for _, name in self._listed}

    def _show_hosts(self, diagnosis: Diagnosis) -> None:
        snapshot = diagnosis.snapshot
        listed: list[tuple[Role, str]] = sorted(
            ((h.role, h.name) for h in snapshot.hosts if h.role is not Role.JUMP and not h.removed),
            key=lambda each: (_ROLES.index(each[0]), natural_order(each[1])),
        )
        if listed != self._listed:
            self._listed = listed
            self.tree.fill(_entries(listed), set(self.names).__contains__)
            self.tree.expandAll()
            self._count()
        for entry in self.tree.root.leaves():
            host, reach = snapshot.rows[entry.key]
            entry.status = of_reach(reach)
            entry.cells = (host.name, entry.status.word, host.role.label)
        self.tree.viewport().update()
        if self._follows_usual and not self._asking.busy:
            self._choose_usual()

    def _choose_usual(self) -> None:
        self._follows_usual, case = True, self._session.case
        self._asking.start(lambda _: set(usual_request(case).hosts or ()), self._tick)

    def _choose(self, names: Collection[str]) -> None:
        self._tick(names)
        self._take_over()

    def _tick(self, names: Collection[str]) -> None:
        self.ready = True
        self.tree.tick(names.__contains__)
        self._count()

    def _take_over(self) -> None:
        self._asking.stop()
        self._follows_usual, self.ready = False, True
        self._count()

    def _count(self) -> None:
        self._tally.setText(f"{len(self.names)} of {len(self._listed)}")
        self.changed.emit()


def _entries(listed: list[tuple[Role, str]]) -> list[Entry]:
    """Return the rows. Many hosts of one role get a group, which ticks them all."""
    entries: list[Entry] = []
    for role, group in groupby(listed, key=lambda each: each[0]):
        hosts = [Entry(name, (name, "", "")) for _, name in group]
        if len(hosts) > _MOST_UNGROUPED:
            title = f"{len(hosts)} {role.label.lower()} hosts"
            hosts = [Entry(title, (title, "", ""), hosts)]
        entries += hosts
    return entries
