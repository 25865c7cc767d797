"""Shows the cluster's HTTPS endpoints."""

from PySide6.QtWidgets import QFrame

from bootmedic.core.model.observation import Endpoint, State
from bootmedic.core.model.status import of_endpoint
from bootmedic.core.wording import host_port
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import STRETCH, add, clear, column, frame, row, stack
from bootmedic.gui.widgets.text import Prose, label, tooltip

_UNBOUNDED = 2**24 - 1


class Services(QFrame):
    """A card with the state of each endpoint."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self._shown: tuple[Endpoint, ...] = ()
        self._rows = column(spacing=8, margins=(16, 10, 12, 10))
        self.setLayout(self._rows)
        self.set_narrow(False)

    def set_narrow(self, narrow: bool) -> None:
        """Lay the endpoints out in a line for a narrow page, or else in a column."""
        width = self.fontMetrics().horizontalAdvance("0") * 31 + 40
        self.setMinimumWidth(width)
        self.setMaximumWidth(_UNBOUNDED if narrow else width)
        stack(self._rows, upright=not narrow)
        self._narrow, count = narrow, self._rows.count()
        for position in range(count):  # the first and the last are gaps
            self._rows.setStretch(position, int(narrow == (0 < position < count - 1)))

    def show_endpoints(self, endpoints: tuple[Endpoint, ...]) -> None:
        self.setVisible(bool(endpoints))
        if endpoints == self._shown:
            return
        self._shown = endpoints
        clear(self._rows)
        add(self._rows, STRETCH)
        for endpoint in endpoints:
            status = of_endpoint(endpoint)
            detail = status.word + (f" via {endpoint.seen_from}" if endpoint.seen_from else "")
            if (
                endpoint.excuse
                and endpoint.state is not State.UNCHECKED
                and not endpoint.state.works
            ):
                detail = endpoint.excuse[0].upper() + endpoint.excuse[1:]
            words = column(label(endpoint.name, bold=True), Prose(detail, "muted", 0.92), spacing=0)
            entry = frame(row(Glyph(status.icon, status.colour, 20), (words, 1), spacing=10))
            entry.setToolTip(
                tooltip(f"{host_port(endpoint.address, endpoint.port)}\n{endpoint.detail}".strip())
            )
            add(self._rows, entry)
        add(self._rows, STRETCH)
        self.set_narrow(self._narrow)
