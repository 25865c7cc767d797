"""Gives an ssh_config lookup what it needs from this computer, and collects its warnings."""

import os
import subprocess
from pathlib import Path

from bootmedic.core.concurrency import children
from bootmedic.core.errors import reason
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.net.dialer import Dialer
from bootmedic.core.ssh.config_file import (
    Directive,
    note_once,
)
from bootmedic.core.ssh.config_network import LocalNetwork

_EXEC_SECONDS = 5


class ConfigContext:
    """Is shared by all lookups, so that each `Match exec` runs and each name is resolved once."""

    def __init__(
        self, home: Path, system_folder: Path | None, dialer: Dialer, *, may_run: bool
    ) -> None:
        self.home = home
        self.system_folder = system_folder
        self.network = LocalNetwork(dialer, may_look_up=may_run)
        self.warnings: list[FileWarning] = []
        self._may_run = may_run
        self._ran: dict[str, bool | None] = {}

    def warn(self, directive: Directive | None, detail: str) -> None:
        where = directive.where if directive else "ssh_config"
        note_once(self.warnings, FileWarning(where, detail))

    def succeeds(self, directive: Directive, command: str) -> bool | None:
        """Run a `Match exec` command. Return None if it may not run or gave no answer."""
        if self._may_run and command not in self._ran:
            self._ran[command] = None
            try:
                self._ran[command] = _run(command) == 0
            except subprocess.TimeoutExpired:
                self.warn(directive, "`Match exec` took too long; the block was skipped")
            except OSError as error:
                self.warn(directive, f"`Match exec` could not run ({reason(error)})")
        return self._ran.get(command)


def _run(command: str) -> int:
    quiet = subprocess.DEVNULL
    process = children.start(
        command,
        shell=True,
        executable=(os.environ.get("SHELL") or None) if os.name == "posix" else None,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
    )
    try:
        return process.wait(_EXEC_SECONDS)
    finally:
        children.end(process)
        process.wait()
