"""Shows a fix in a dialog."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from bootmedic.gui.fixes.flow import FixFlow
from bootmedic.gui.widgets.layout import column

_CHARACTERS, _MARGIN = 92, 22
_MOST_OF_WINDOW = 0.92


class FixDialog(QDialog):
    """A dialog that opens itself. It is not modal, so logs and terminals stay usable."""

    def __init__(self, flow: FixFlow, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.flow = flow
        self._room = parent.window().size() * _MOST_OF_WINDOW
        self._wanted_height = 0
        self.setLayout(column(flow, margins=_MARGIN))
        wanted = self.fontMetrics().horizontalAdvance("0") * _CHARACTERS
        self.resize(min(wanted, self._room.width()), self.height())
        flow.ended.connect(self.accept)
        flow.reshaped.connect(self._fit)
        self._fit()
        self.show()
        flow.take_focus()

    def reject(self) -> None:
        """Ask running work to stop before closing, so that the user sees how far it got."""
        if not self.flow.interrupt():
            super().reject()

    def done(self, result: int) -> None:
        self.flow.stop()
        super().done(result)

    def _fit(self) -> None:
        self.setWindowTitle(self.flow.title)
        wanted = self.flow.height_for(self.width() - 2 * _MARGIN) + 2 * _MARGIN
        height = min(wanted, self._room.height())
        if height == self._wanted_height:  # and a size that the user chose stays
            return
        self._wanted_height = height
        if self.isVisible():
            self.move(self.x(), max(self.y() - (height - self.height()) // 2, self._top()))
        self.resize(self.width(), height)

    def _top(self) -> int:
        return self.screen().availableGeometry().top()
