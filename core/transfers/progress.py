"""How far a transfer has got. Its worker writes, and any thread reads."""

import time
from collections import deque

from bootmedic.core.wording import count, size_label

_SPEED_SECONDS = 3


class Progress:
    """The counters of one transfer."""

    def __init__(self) -> None:
        self.found = 0  # files, while they are being counted
        self.total: int | None = None
        self.done = 0
        self._samples: deque[tuple[float, int]] = deque()

    @property
    def fraction(self) -> float | None:
        return min(self.done / self.total, 1) if self.total else None

    def describe(self) -> str:
        """Describe the progress. The speed is measured between calls, so use one thread."""
        if self.total is None:
            return f"Found {count(self.found, 'file')}…" if self.found else "Connecting…"
        now, done = time.monotonic(), self.done
        self._samples.append((now, done))
        while self._samples[0][0] < now - _SPEED_SECONDS:
            self._samples.popleft()
        then, before = self._samples[0]
        parts = [f"{size_label(done)} of {size_label(max(self.total, done))}"]
        if now > then:
            speed = (done - before) / (now - then)
            parts.append(f"{size_label(speed)}/s")
            if speed > 0 and (left := (self.total - done) / speed) >= 1:
                parts.append(f"{left:.0f} s left" if left < 90 else f"{left / 60:.0f} min left")
        return " · ".join(parts)
