import pytest
from PySide6.QtWidgets import QApplication

from bootmedic.core.terminal.rows import Point
from bootmedic.gui.terminal.widget.view import TerminalView


class Watched(TerminalView):
    """The real widget, with a record of what it emits."""

    def __init__(self):
        super().__init__()
        self.sent, self.records = bytearray(), []
        self.outgoing.connect(self.sent.extend)
        self.typed.connect(self.records.append)

    def show_output(self, text):
        self.feed(text.encode())
        self.screen_text()
        self.display.refresh()

    def at(self, row, column):
        """Just inside a cell's left edge."""
        area = self.display.cell_area(Point(row, column))
        return area.adjusted(0, 0, 4 - area.width(), 0).center().toPoint()

    def picture(self):
        for _ in range(5):  # on a busy machine, one frame may not get to every row
            picture = self.display.grab().toImage()
        return picture

    def colour_at(self, row, column):
        corner = self.display.cell_area(Point(row, column)).topLeft().toPoint()
        return self.picture().pixelColor(corner).getRgb()[:3]


@pytest.fixture
def open_terminal(qtbot):
    def make():
        view = Watched()
        qtbot.addWidget(view)
        view.resize(view.sizeHint())
        with qtbot.waitActive(view):
            view.show()
            view.activateWindow()
        view.setFocus()
        return view

    QApplication.clipboard().clear()
    return make


@pytest.fixture
def view(open_terminal):
    return open_terminal()
