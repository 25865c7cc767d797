"""Defines the one decision, for the whole case, on what to do about the install now."""

from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.model.fix import Instruction


class Course(StrEnum):
    """The kind of action that a decision advises."""

    NOTHING = "nothing"
    WAIT = "wait"
    INVESTIGATE = "investigate"  # the evidence does not yet allow any of the others
    RERUN = "rerun"
    RESUME = "resume"
    START_OVER = "start-over"


@dataclass(frozen=True, slots=True)
class Decision:
    """The advice for the whole case, with its reason and its steps."""

    course: Course
    title: str
    reason: str
    steps: tuple[Instruction, ...] = ()
