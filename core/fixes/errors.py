"""Defines the errors with which a fix ends."""

from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.fix import FixQuestion


class NotApplicable(BootmedicError):
    """The fix does not apply to this case or host."""


class NothingToDo(NotApplicable):
    """Things are already as the fix would leave them."""


class AnswerNeeded(BootmedicError):
    """The plan depends on an answer from the user."""

    def __init__(self, question: FixQuestion) -> None:
        super().__init__(question.explanation)
        self.question = question


class PlanOutdated(BootmedicError):
    """The facts changed after the plan was shown, so nothing was done."""

    def __init__(self, how: str = "") -> None:
        super().__init__(
            f"Things have changed since the plan was shown, so nothing was done. {how}".strip(),
            "Look at the plan again.",
        )


class Unproven(BootmedicError):
    """The check that should verify the fix still fails."""
