"""Tells bootmedic's own log of the attempts on a host."""

import logging
from collections.abc import Iterable

from bootmedic.core.model.observation import Attempt

_log = logging.getLogger(__name__)


def log_attempts(host: str, before: Iterable[Attempt], now: Iterable[Attempt]) -> None:
    """Log each outcome that is new, so that a watch which finds no change logs nothing."""
    known = {(attempt.destination, attempt.route, attempt.state) for attempt in before}
    for attempt in now:
        if (attempt.destination, attempt.route, attempt.state) in known:
            continue
        # sources/identifiers.py reads the names in this line, to give them aliases.
        place = "@".join(filter(None, (attempt.user, attempt.destination)))
        outcome = f"{attempt.state} ({attempt.detail})" if attempt.detail else attempt.state
        _log.info("Tried %s at %s %s: %s", host, place, attempt.route_label, outcome)
        for step in attempt.steps:
            verdict = "passed" if step.passed else "failed"
            _log.debug("%s: %s %s: %s", host, step.rung, verdict, step.detail)
