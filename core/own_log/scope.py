"""Says which case a line of the log belongs to, and how often the line has come before."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

NO_CASE = "-"
_MOST_COUNTED = 20_000


@dataclass
class Scope:
    """One piece of work on one case, such as a check, a watch or a fix."""

    case_id: str = NO_CASE
    _counts: Counter[Hashable] = field(default_factory=Counter)

    def count(self, record: logging.LogRecord) -> int:
        """Return how often this line has come, whatever its durations or its error's message."""
        values = [str(value) for value in record.args or () if not isinstance(value, float)]
        kind, _, trace = record.exc_info or (None, None, None)
        places = [(frame.f_code.co_name, line) for frame, line in traceback.walk_tb(trace)]
        key = hash((record.msg, kind, *values, *places))
        if len(self._counts) > _MOST_COUNTED:
            self._counts.clear()
        self._counts[key] += 1
        return self._counts[key]


current_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


@contextmanager
def case_scope(case_id: str) -> Iterator[None]:
    """Give to this case what the block logs, what its threads log, and the error that it raises."""
    outer = current_scope.get()
    token = current_scope.set(outer if outer and outer.case_id == case_id else Scope(case_id))
    try:
        yield
    except Exception as error:
        vars(error).setdefault("case_id", case_id)  # it is logged where it is caught
        raise
    finally:
        current_scope.reset(token)


class _OfCase(Protocol):
    @property
    def case_id(self) -> str: ...


P = ParamSpec("P")
S = TypeVar("S", bound=_OfCase)
T = TypeVar("T")


def in_case_scope(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Run a method in the scope of its object's `case_id`."""

    @wraps(method)
    def scoped(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with case_scope(self.case_id):
            return method(self, *args, **kwargs)

    return scoped
