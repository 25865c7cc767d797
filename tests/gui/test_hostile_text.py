"""No widget takes a name or a line for markup, a mnemonic or a change of direction."""

import os

import pytest
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QAction, Qt, QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QDialog,
    QLabel,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTabBar,
    QTextEdit,
    QWidget,
)

from bootmedic.core.errors import BootmedicError
from bootmedic.gui.dialogs.messages import show_error
from tests.stress import hostile
from tests.stress.hostile import CONTROL, MARKUP, TEXT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs POSIX file names"),
]
PAGES = ("overview", "hosts", "checks", "logs", "terminals", "keys", "history")


def rendered(text, form=Qt.TextFormat.AutoText):
    rich = Qt.mightBeRichText(text) if form is Qt.TextFormat.AutoText else form.name == "RichText"
    return QTextDocumentFragment.fromHtml(text).toPlainText() if rich else text


def without_mnemonics(text):
    return "&".join(part.replace("&", "") for part in text.split("&&"))


def cells(model, parent):
    for row in range(model.rowCount(parent)):
        for column in range(8):
            if model.hasIndex(row, column, parent):
                yield model.index(row, column, parent)
        if not model.inherits("QAbstractTableModel") and not model.inherits("QAbstractListModel"):
            yield from cells(model, model.index(row, 0, parent))


def texts(widget):
    """As it is given to Qt, and as Qt shows it."""
    plain, guessed, captions = [widget.windowTitle()], [widget.toolTip()], []
    if isinstance(widget, QLabel):
        yield widget.text(), rendered(widget.text(), widget.textFormat())
    elif isinstance(widget, QTextEdit | QPlainTextEdit):
        plain.append(widget.toPlainText())
    elif isinstance(widget, QAbstractButton):
        captions.append(widget.text())
    elif isinstance(widget, QMenu):
        widget.aboutToShow.emit()
        captions += map(QAction.text, widget.actions())
    elif isinstance(widget, QTabBar):
        captions += map(widget.tabText, range(widget.count()))
        guessed += map(widget.tabToolTip, range(widget.count()))
    elif isinstance(widget, QAbstractItemView) and widget.model():
        for cell in cells(widget.model(), QModelIndex()):
            plain.append(str(cell.data() or ""))
            guessed.append(cell.data(Qt.ItemDataRole.ToolTipRole) or "")
    yield from ((text, text) for text in plain)
    yield from ((text, rendered(text)) for text in guessed)
    yield from ((text, without_mnemonics(text)) for text in captions)


class Walker:
    def __init__(self, user):
        self.user, self.faults, self.found_in = user, set(), set()

    def look(self):
        self.user.qtbot.wait(30)
        for widget in (self.user.window, *self.user.window.findChildren(QWidget)):
            for given, shown in texts(widget):
                shown = shown.replace("\u200b", "")
                if whole := shown.count(MARKUP):
                    self.found_in.add(type(widget).__name__)
                meant = min(given.count("img src=x"), given.count("amp;"))  # it may be cut short
                if whole < meant or CONTROL.search(shown):
                    self.faults.add(f"{type(widget).__name__}: {shown!r:.150}")

    def through_the_pages(self):
        view = self.user.view
        self.user.until(lambda: not view.session.diagnosis.snapshot.awaiting_answers)
        for page in PAGES:
            self.user.window.run_command(f"page-{page}")
            self.look()
        for host in view.session.diagnosis.snapshot.hosts:
            view.show_host(host.name)
            self.look()
            view.show_check(host.name)
            self.look()
        for finding in view.session.diagnosis.findings:
            for evidence in filter(view.has_log_of, finding.evidence):
                view.show_evidence(evidence)
                self.look()


@pytest.mark.parametrize("source", ["directory", "marked-node"])
def test_every_widget_shows_them_as_text(user, home, tmp_path, source):
    path = hostile.directory(home) if source == "directory" else hostile.bundle(home, source)
    walker = Walker(user.start(path, offline=True))
    walker.through_the_pages()
    user.window.run_command("page-overview")
    for button in user.matching(QPushButton, "Copy the command"):
        button.click()
        hostile.assert_runs_nothing_else(QApplication.clipboard().text(), tmp_path)
    user.view.terminals.open([user.view.session.diagnosis.snapshot.hosts[-1].name])
    walker.look()
    for command in ("usual-commands", "palette"):
        user.window.run_command(command)
        walker.look()
        for dialog in user.window.findChildren(QDialog):
            dialog.reject()
    user.window.run_command("export")
    user.click("Collect")
    user.find(QPushButton, "Save")
    walker.look()
    user.window.run_command("guide-me")
    walker.look()
    show_error(user.window, BootmedicError(TEXT, TEXT))
    walker.look()
    user.window.show_start()
    walker.look()

    assert not walker.faults, "\n".join(sorted(walker.faults))
    assert len(walker.found_in) >= 5, walker.found_in
