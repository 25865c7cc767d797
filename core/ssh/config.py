"""Answers what ssh_config says of a host.

paramiko's reader ignores Include, and takes Match tests that it does not know for true.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bootmedic.core.net.dialer import Dialer, SocketDialer
from bootmedic.core.ssh.config_context import ConfigContext
from bootmedic.core.ssh.config_file import (
    Directive,
    expand_home,
    expand_variables,
    read_config,
)
from bootmedic.core.ssh.config_lookup import Lookup, match_criteria
from bootmedic.core.ssh.host_config import HostConfig


class SshConfig:
    """Holds the user's and the system's files, read once."""

    def __init__(
        self,
        home: Path,
        system_file: Path | None = None,
        dialer: Dialer | None = None,
        *,
        may_run: bool = True,
    ) -> None:
        """`may_run` allows the commands and the name lookups that the files ask for."""
        system_folder = system_file.parent if system_file else None
        self._context = ConfigContext(
            home, system_folder, dialer or SocketDialer(), may_run=may_run
        )
        self.warnings = self._context.warnings
        files = [home / ".ssh" / "config", *([system_file] if system_file else [])]
        self._files = [read_config(file, file.parent, home, self.warnings) for file in files]
        # Even a Match that is never reached asks for the second pass.
        self._has_final_pass = any(
            directive.keyword == "match" and ("final", "") in match_criteria(directive)
            for directive in _flatten(self._files)
        )

    def aliases(self) -> list[str]:
        """Return the names that Host lines spell out in full."""
        words = (w for d in _flatten(self._files) if d.keyword == "host" for w in d.words)
        return list(dict.fromkeys(word for word in words if not set(word) & set("*?!")))

    def lookup(self, name: str, user: str | None = None, port: int | None = None) -> HostConfig:
        """Return the settings that `ssh [-l user] [-p port] name` would use."""
        lookup = self._first_pass(name, user, port)
        if self._has_final_pass or lookup.canonicalises:
            lookup.begin_final_pass()
            for file in self._files:
                lookup.apply(file)
        return lookup.result()

    def hostname_of(self, alias: str) -> str:
        """Return an alias's HostName. It is not made canonical, which would take a DNS lookup."""
        return self._first_pass(alias).result().hostname

    def _first_pass(self, name: str, user: str | None = None, port: int | None = None) -> Lookup:
        lookup = Lookup(self._context, name)
        lookup.values.update({k: (str(v),) for k, v in (("user", user), ("port", port)) if v})
        for file in self._files:
            lookup.apply(file)
        return lookup

    def agents(self) -> list[str]:
        """Return where IdentityAgent lines point, whichever hosts they are for."""
        words = (d.words[0] for d in _flatten(self._files) if d.keyword == "identityagent")
        return [
            os.environ.get(word[1:], "")
            if re.fullmatch(r"\$\w+", word)
            else expand_variables(expand_home(re.sub("^%d", "~", word), self._context.home))
            for word in words
            if word not in ("none", "SSH_AUTH_SOCK")
        ]


def _flatten(files: Sequence[Sequence[Directive]]) -> Iterator[Directive]:
    for file in files:
        for directive in file:
            yield directive
            yield from _flatten(directive.included)
