"""Shows one attempt to reach a host."""

from PySide6.QtWidgets import QFrame, QGridLayout

from bootmedic.core.model.observation import Attempt, ConnectStage, State
from bootmedic.core.model.status import of_state
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import STRETCH, TOP, column, frame, restyle, row
from bootmedic.gui.widgets.text import Elided, Prose, label


class AttemptCard(QFrame):
    """A card with the outcome of each stage: name, TCP, banner, host key and login."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self.attempt: Attempt | None = None
        self._title = Elided(bold=True)
        self._glyph, self._word = Glyph("status-unknown", size=16), label()
        self._instead = Prose(css_class="muted")
        self.stages = {
            stage: (Glyph("status-unknown", size=16), Prose(scale=0.95)) for stage in ConnectStage
        }
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(9)
        grid.setVerticalSpacing(7)
        grid.setColumnMinimumWidth(1, self.fontMetrics().horizontalAdvance("Host key") + 10)
        grid.setColumnStretch(2, 1)
        for position, (stage, (glyph, detail)) in enumerate(self.stages.items()):
            grid.addWidget(glyph, position, 0, TOP)
            grid.addWidget(Prose(stage.label, scale=0.95), position, 1)
            grid.addWidget(detail, position, 2)
        self._stage_grid = frame(grid)
        heading = row((self._title, 1), self._glyph, self._word, spacing=6)
        self.setLayout(
            column(
                heading,
                self._stage_grid,
                self._instead,
                STRETCH,
                spacing=10,
                margins=(16, 12, 16, 12),
            )
        )

    def show_attempt(self, attempt: Attempt) -> None:
        if attempt == self.attempt:
            return
        self.attempt = attempt
        status = of_state(attempt.state)
        self._title.set(f"{attempt.destination}  {attempt.route_label}")
        self._glyph.set(status.icon, status.colour)
        self._word.setText("Not tried" if attempt.state is State.UNCHECKED else status.word)
        self._stage_grid.setVisible(bool(attempt.steps))
        self._instead.setVisible(not attempt.steps)
        self._instead.set(f"{attempt.detail[:1].upper()}{attempt.detail[1:]}.")
        steps = {step.rung: step for step in attempt.steps}
        for stage, (glyph, detail) in self.stages.items():
            step = steps.get(stage)
            outcome = of_state(
                State.UNCHECKED if step is None else State.OK if step.passed else State.RESET
            )
            glyph.set(outcome.icon, outcome.colour)
            detail.set(step.detail if step else "not checked")
            restyle(detail, "error" if step and not step.passed else "muted")
