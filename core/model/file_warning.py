"""Records why a file was not read, or not in full."""

from dataclasses import dataclass
from enum import StrEnum


class Omission(StrEnum):
    """The kind of reason why a file was not read."""

    DAMAGED = "damaged"  # or missing, or closed to this user
    UNSUPPORTED = "unsupported"  # sound, but in a form or a place that is not read
    IN_PART = "in-part"  # a record of bootmedic's own, from a newer version or damaged in places
    PASSED_OVER = "passed-over"  # on purpose, though the user may know it to be evidence
    WITHHELD = "withheld"  # on purpose, and no evidence: only a bundle lists it


@dataclass(frozen=True, slots=True)
class FileWarning:
    file: str
    detail: str
    kind: Omission = Omission.DAMAGED

    @property
    def by_choice(self) -> bool:
        """Return whether the file was left out on purpose. Otherwise a bundle is partial."""
        return self.kind in (Omission.PASSED_OVER, Omission.WITHHELD)

    def __str__(self) -> str:
        return f"{self.file}: {self.detail}"
