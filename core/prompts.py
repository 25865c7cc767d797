"""Questions that the engine must put to the user. The window and the command line each answer."""

from collections.abc import Callable
from dataclasses import dataclass

from bootmedic.core.concurrency import CancelToken


@dataclass(frozen=True, slots=True)
class Field:
    """One value that a question asks the user to type."""

    label: str
    secret: bool = True


@dataclass(frozen=True, slots=True)
class Question:
    """A request for typed values or, if it has no fields, for a yes or no."""

    title: str
    explanation: str
    fields: tuple[Field, ...] = ()
    verbatim: str = ""  # to be compared letter by letter
    agreement: str = ""  # the words for a yes, in a question that has no fields


# Blocks until the user gives one answer for each field, or declines (None). Raises Cancelled.
Prompter = Callable[[Question, CancelToken], list[str] | None]
