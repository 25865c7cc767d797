"""What every page of an open case has in common."""

from PySide6.QtWidgets import QWidget

from bootmedic.core.model.snapshot import Diagnosis


class Page(QWidget):
    manual_page = "diagnosis"  # where F1 leads

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        """Called while the page is the visible one."""

    def find_text(self) -> bool:
        """Start a search, if this page has one."""
        return False

    @property
    def current_host(self) -> str | None:
        """The host that a command such as Download means while this page is shown."""
        return None

    def take_focus(self) -> None:
        """Called when the user turns to this page."""
