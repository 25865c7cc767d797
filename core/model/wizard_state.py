"""Stores the user's progress through the wizard. What was fixed is in the history of fixes."""

from dataclasses import dataclass, replace
from datetime import datetime


@dataclass(frozen=True, slots=True)
class WizardState:
    path: str
    cluster: str  # its key: a folder can be used again for another install
    title: str
    began_at: datetime
    skipped: tuple[str, ...] = ()  # the subjects of pages, oldest first

    def skipping(self, subject: str) -> "WizardState":
        return replace(self, skipped=(*self.reopening(subject).skipped, subject))

    def reopening(self, *subjects: str) -> "WizardState":
        return replace(self, skipped=tuple(s for s in self.skipped if s not in subjects))
