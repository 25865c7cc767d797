"""Shows what to do about the install."""

from PySide6.QtWidgets import QWidget

from bootmedic.core.model.decision import Course, Decision
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.command import command_box
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import TOP, add, column, frame, row
from bootmedic.gui.widgets.text import Prose


class DecisionPanel(QWidget):
    """The case's one decision, with its steps on request."""

    def __init__(self) -> None:
        super().__init__()
        self._decision: Decision | None = None
        self.title = Prose(bold=True)
        self.reason = Prose(css_class="muted")
        self.toggle = Button("Steps", self._show_steps, "down")
        self.toggle.setCheckable(True)
        self.steps = frame(column())
        words = column(self.title, self.reason, spacing=1)
        heading = row((Glyph("next", "accent", 20), TOP), (words, 1), (self.toggle, TOP), spacing=7)
        self._layout = column(heading, self.steps, margins=(0, 4, 0, 0))
        self.setLayout(self._layout)
        self.setAccessibleName("What now")
        self.hide()

    def show_decision(self, decision: Decision | None) -> None:
        if decision is None or decision == self._decision:
            return  # during a new check the last one stays, so that the page does not jump
        self._decision = decision
        self.setVisible(decision.course is not Course.NOTHING)
        self.title.set(f"What now: {decision.title}")
        self.reason.set(decision.reason)
        self.toggle.setVisible(bool(decision.steps))
        layout = column(spacing=6, margins=(27, 0, 0, 4))
        for number, step in enumerate(decision.steps, 1):
            add(layout, Prose(f"{number}. {step.text}"))
            if step.command:
                add(layout, command_box(step.command, name=f"the command of step {number}"))
        old, self.steps = self.steps, frame(layout)
        self._layout.replaceWidget(old, self.steps)
        old.hide()
        old.deleteLater()
        self._show_steps()

    def _show_steps(self) -> None:
        self.steps.setVisible(self.toggle.isChecked())
        self.toggle.set_icon("up" if self.toggle.isChecked() else "down")
