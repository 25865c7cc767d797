"""Says how often an open case looks at each thing again."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PollIntervals:
    """Seconds between checks."""

    working: float = 10
    failing: float = 5
    service: float = 30
    environment: float = 2  # the files, and this computer's network
    cloud: float = 120
