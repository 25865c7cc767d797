"""Works the real window as a user would, and reads what it shows."""

import time

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QPushButton, QTextEdit
from shiboken6 import isValid

from bootmedic.core.case.options import Options
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.export.dialog import ExportDialog
from bootmedic.gui.frame.window import Window
from bootmedic.gui.overview.remedies import RemedyButtons
from bootmedic.gui.widgets.text import Prose

BRISK = PollIntervals(working=0.4, failing=0.4, service=1, environment=0.3)


class Driver:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = None

    def start(self, path=None, environment=None, size=(1280, 720), **options):
        self.close()
        self.window = Window(Options(**{"timeout": 2.0, **options}), environment, BRISK)
        if size:
            self.window.resize(*size)
        if path:
            self.window.open_path(str(path))
        else:
            self.window.show_start()
        self.window.show()
        return self

    def close(self):
        if self.window:
            self.window.desktop.close_all()
            if isValid(self.window):
                self.window.deleteLater()
            self.window = None

    @property
    def view(self):
        self.until(lambda: self.window.view)
        return self.window.view

    @property
    def form(self):
        return next((form for form in self.window.findChildren(Form) if form.isVisible()), None)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.text()
            self.qtbot.wait(20)

    def sees(self, words):
        self.until(lambda: words in self.text())

    def text(self, within=None):
        def words(widget):
            if isinstance(widget, QTextEdit):
                return widget.toPlainText()
            return widget.plain if isinstance(widget, Prose) else widget.text()

        within = within or self.window
        widgets = [*within.findChildren(QLabel), *within.findChildren(QTextEdit)]
        return "\n".join(words(widget) for widget in widgets if widget.isVisible())

    @property
    def fix_dialog(self):
        return self.window.view.fixes.dialog if self.window.view else None

    def matching(self, kind, name):
        """In the dialog that is in front."""
        exports = (each for each in self.window.findChildren(ExportDialog) if each.isVisible())
        front = self.form or next(exports, None) or self.fix_dialog or self.window
        return [
            w
            for w in front.findChildren(kind)
            if w.isVisible() and w.isEnabled() and w.accessibleName().startswith(name)
        ]

    def find(self, kind, name):
        self.until(lambda: self.matching(kind, name))
        return self.matching(kind, name)[0]

    def click(self, name):
        """A button, or else one of a finding's other ways."""

        def cards():
            every = self.matching(RemedyButtons, "")
            return [c for c in every if any(remedy.text.startswith(name) for remedy in c.remedies)]

        def places():
            return self.matching(QPushButton, name) or cards()

        self.until(places)
        self.qtbot.wait(20)  # a new button gets its place and size
        self.until(places)
        if isinstance(place := places()[0], RemedyButtons):
            self._pick(place, name)
        else:
            self.qtbot.mouseClick(place, Qt.MouseButton.LeftButton)

    def _pick(self, card, name):
        more = [button for button in card.findChildren(QPushButton) if button.isVisible()][-1]
        self.qtbot.mouseClick(more, Qt.MouseButton.LeftButton)
        menu = next(menu for menu in card.findChildren(QMenu) if menu.isVisible())
        action = next(action for action in menu.actions() if action.text().startswith(name))
        place = menu.actionGeometry(action).center()
        self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=place)

    def fill(self, name, text):
        edit = self.find(QLineEdit, name)
        edit.selectAll()
        self.qtbot.keyClicks(edit, text)

    def rows(self, table=None, *columns):
        model = (table or self.view.hosts.table).model()
        return [
            tuple(model.index(row, column).data() for column in columns or (0, 1))
            for row in range(model.rowCount())
        ]
