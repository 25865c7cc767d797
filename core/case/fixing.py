"""A case's fixes, as the window and the command line use them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from bootmedic.core.case.hands import CaseFixContext
from bootmedic.core.fixes.catalogue import offers
from bootmedic.core.fixes.history import FixHistory
from bootmedic.core.fixes.runner import FixRunner
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import Offer
from bootmedic.core.model.snapshot import Mode

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case


class CaseFixes(FixRunner):
    def __init__(self, case: Case) -> None:
        environment = case.environment
        ledger = environment.store.fixes(case.directory.key)
        history = FixHistory(ledger, case.redactor, environment.now, case.changed.set)
        super().__init__(CaseFixContext(case), history, self._is_read_only_now)
        self._case = case
        self.read_only = self._is_read_only_now()  # as last read
        if not case.directory.location.recording:
            history.reread()

    def offers(self, finding: Finding) -> list[Offer]:
        """Never blocks."""
        connected = self._case.mode is Mode.LIVE
        return offers(finding, read_only=self.read_only, connected=connected)

    def reread(self) -> None:
        """Another bootmedic may have made or undone a fix."""
        self._is_read_only_now()
        self.history.reread()

    def _is_read_only_now(self) -> bool:
        case = self._case
        self.read_only = (
            case.options.read_only
            or os.environ.get("BOOTMEDIC_READ_ONLY", "") not in ("", "0")
            or case.environment.store.preferences().value.read_only
        )
        return self.read_only
