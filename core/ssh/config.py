"""What ssh_config says of a host, evaluated as OpenSSH does.

paramiko's reader ignores Include, and takes Match tests that it does not know for true.
"""

import getpass
import hashlib
import os
import re
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from bootmedic.core.concurrency import children
from bootmedic.core.errors import UnusableInput, reason
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.host import parse_ip
from bootmedic.core.net.dialer import Dialer, SocketDialer
from bootmedic.core.ssh.config_file import (
    Directive,
    expand_home,
    expand_variables,
    note_once,
    read_config,
)
from bootmedic.core.ssh.config_network import LocalNetwork
from bootmedic.core.ssh.jump_spec import parse_jumps
from bootmedic.core.ssh.patterns import matches

_EXEC_SECONDS = 5
_ACCUMULATING = ("identityfile", "certificatefile")
_WITHOUT_ARGUMENT = ("all", "canonical", "final")
_USUAL_KNOWN_HOSTS = ("~/.ssh/known_hosts", "~/.ssh/known_hosts2")
_NO_FILE = ("none", "/dev/null", "nul")


class Strictness(IntEnum):
    """StrictHostKeyChecking. It is about new keys alone: a changed one always stops the login."""

    NO = 0
    UNSET = 1
    ASK = 2
    YES = 3


@dataclass(frozen=True, slots=True)
class HostConfig:
    hostname: str
    port: int = 22
    user: str = ""
    proxy_jump: str | None = None
    proxy_command: str | None = field(default=None, repr=False)  # it may hold a password
    identity_files: tuple[Path, ...] = ()
    certificate_files: tuple[Path, ...] = ()
    identities_only: bool = False
    host_key_alias: str | None = None
    known_hosts_files: tuple[Path, ...] = ()
    system_known_hosts_files: tuple[Path, ...] = ()
    disabled_known_hosts_files: tuple[Path, ...] = ()  # these can object to a key, not vouch for it
    revoked_keys_files: tuple[Path, ...] = ()
    strictness: Strictness = Strictness.UNSET
    host_key_algorithms: str = ""
    authority_algorithms: str = ""
    least_rsa_bits: int = 0
    connect_timeout: float | None = None


def local_user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "core"


class SshConfig:
    def __init__(
        self,
        home: Path,
        system_file: Path | None = None,
        dialer: Dialer | None = None,
        *,
        may_run: bool = True,
    ) -> None:
        """`may_run` allows the commands and the name lookups that the files ask for."""
        self.network = LocalNetwork(dialer or SocketDialer(), may_look_up=may_run)
        self.home = home
        self.system_folder = system_file.parent if system_file else None
        self.warnings: list[FileWarning] = []
        self._may_run = may_run
        self._ran: dict[str, bool | None] = {}
        files = [home / ".ssh" / "config", *([system_file] if system_file else [])]
        self._files = [read_config(file, file.parent, home, self.warnings) for file in files]
        # Even a Match that is never reached asks for the second pass.
        self._has_final_pass = any(
            directive.keyword == "match" and ("final", "") in _criteria(directive)
            for directive in _flatten(self._files)
        )

    def aliases(self) -> list[str]:
        """The names that Host lines spell out in full."""
        words = (w for d in _flatten(self._files) if d.keyword == "host" for w in d.words)
        return list(dict.fromkeys(word for word in words if not set(word) & set("*?!")))

    def lookup(self, name: str, user: str | None = None, port: int | None = None) -> HostConfig:
        """As for `ssh [-l user] [-p port] name`."""
        lookup = self._first_pass(name, user, port)
        if self._has_final_pass or lookup.canonicalises:
            lookup.begin_final_pass()
            for file in self._files:
                lookup.apply(file)
        return lookup.result()

    def hostname_of(self, alias: str) -> str:
        """Not made canonical, which would take a lookup for each of the user's aliases."""
        return self._first_pass(alias).result().hostname

    def _first_pass(self, name: str, user: str | None = None, port: int | None = None) -> "_Lookup":
        lookup = _Lookup(self, name)
        lookup.values.update({k: (str(v),) for k, v in (("user", user), ("port", port)) if v})
        for file in self._files:
            lookup.apply(file)
        return lookup

    def agents(self) -> list[str]:
        """Where IdentityAgent lines point, whichever hosts they are for."""
        words = (d.words[0] for d in _flatten(self._files) if d.keyword == "identityagent")
        return [
            os.environ.get(word[1:], "")
            if re.fullmatch(r"\$\w+", word)
            else expand_variables(expand_home(re.sub("^%d", "~", word), self.home))
            for word in words
            if word not in ("none", "SSH_AUTH_SOCK")
        ]

    def warn(self, directive: Directive | None, detail: str) -> None:
        where = directive.where if directive else "ssh_config"
        note_once(self.warnings, FileWarning(where, detail))

    def succeeds(self, directive: Directive, command: str) -> bool | None:
        """None if the command may not run or gave no answer."""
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


def _flatten(files: Sequence[Sequence[Directive]]) -> Iterator[Directive]:
    for file in files:
        for directive in file:
            yield directive
            yield from _flatten(directive.included)


class _Lookup:
    def __init__(self, config: SshConfig, name: str) -> None:
        self.values: dict[str, tuple[str, ...]] = {}
        self._config = config
        self._original = self._name = name
        self._final = False

    @property
    def canonicalises(self) -> bool:
        return self._get("canonicalizehostname", "no") != "no"

    def begin_final_pass(self) -> None:
        self._name, self._final = self._canonical(self._hostname()), True
        self.values["hostname"] = (self._name.replace("%", "%%"),)

    def apply(self, directives: Sequence[Directive]) -> None:
        active = True
        for directive in directives:
            keyword, words = directive.keyword, directive.words
            if keyword == "host":
                active = matches(self._name, words)
            elif keyword == "match":
                active = self._match(directive)
            elif not active:
                continue
            elif keyword == "include":
                for file in directive.included:
                    self.apply(file)
            elif keyword in _ACCUMULATING:
                self.values[keyword] = (*self.values.get(keyword, ()), words[0])
            elif keyword == "proxyjump":
                chain = " ".join(words).partition("#")[0]
                if self._get("proxycommand"):
                    chain = "none"
                self.values.setdefault(keyword, (chain,))
            elif keyword == "proxycommand":
                # The first of the two wins, but `ProxyJump none` leaves room for a command.
                if not self._proxy("proxyjump"):
                    command = "none" if words[0].lower() == "none" else directive.raw
                    self.values.setdefault(keyword, (command,))
            elif (keyword, words) != ("connecttimeout", ("none",)):
                self.values.setdefault(keyword, words)

    def result(self) -> HostConfig:
        timeout = self._get("connecttimeout")
        known_hosts = self.values.get("userknownhostsfile", _USUAL_KNOWN_HOSTS)
        disabled = all(word.lower() in _NO_FILE for word in known_hosts)
        return HostConfig(
            hostname=self._hostname(),
            port=int(self._get("port", "22")),
            user=self._user(),
            proxy_jump=self._expand(self._proxy("proxyjump")) or None,
            proxy_command=self._expand(self._proxy("proxycommand")) or None,
            identity_files=self._paths(self.values.get("identityfile", ())),
            certificate_files=self._paths(self.values.get("certificatefile", ())),
            identities_only=self._get("identitiesonly") == "yes",
            host_key_alias=self._get("hostkeyalias").lower() or None,
            known_hosts_files=self._paths(known_hosts),
            system_known_hosts_files=self._system_known_hosts(),
            disabled_known_hosts_files=self._paths(_USUAL_KNOWN_HOSTS) if disabled else (),
            revoked_keys_files=self._paths(self.values.get("revokedhostkeys", ())),
            strictness=Strictness[self._get("stricthostkeychecking", "unset").upper()],
            host_key_algorithms=self._get("hostkeyalgorithms"),
            authority_algorithms=self._get("casignaturealgorithms"),
            least_rsa_bits=int(self._get("requiredrsasize", "0")),
            connect_timeout=float(timeout) if timeout else None,
        )

    def _canonical(self, name: str) -> str:
        proxied = self._proxy("proxyjump") or self._proxy("proxycommand")
        if not self.canonicalises or (proxied and self._get("canonicalizehostname") != "always"):
            return name
        config, domains = self._config, self.values.get("canonicaldomains", ())
        name = config.network.canonical(name, domains, int(self._get("canonicalizemaxdots", "1")))
        if config.network.gave_up:
            config.warn(None, "DNS is slow, so some names were not tried in `CanonicalDomains`")
        if self._get("canonicalizepermittedcnames", "none") != "none":
            config.warn(None, "`CanonicalizePermittedCNAMEs` is not supported")
        return name

    def _system_known_hosts(self) -> tuple[Path, ...]:
        if named := self.values.get("globalknownhostsfile"):
            return self._paths(named)
        folder = self._config.system_folder
        return (folder / "ssh_known_hosts", folder / "ssh_known_hosts2") if folder else ()

    def _get(self, keyword: str, default: str = "") -> str:
        return self.values.get(keyword, (default,))[0]

    def _proxy(self, keyword: str) -> str:
        value = self._get(keyword)
        return "" if value.lower() == "none" else value

    def _user(self) -> str:
        user = self._get("user") or local_user()
        return expand_variables(_substitute(user, self._tokens()) if "%" in user else user)

    def _hostname_as_written(self) -> str:
        return _substitute(self._get("hostname", "%h"), {"h": self._original, "%": "%"})

    def _hostname(self) -> str:
        name = self._hostname_as_written()
        ip = parse_ip(name) if ":" in name else None
        # An IPv6 zone keeps its case: it names an interface.
        return str(ip) if ip else name.lower()

    def _match(self, directive: Directive) -> bool:
        # Once the line has failed, OpenSSH runs no further command for it.
        return bool(directive.words) and all(
            self._test(directive, word.removeprefix("!"), argument) == (not word.startswith("!"))
            for word, argument in _criteria(directive)
        )

    def _test(self, directive: Directive, criterion: str, argument: str | None) -> bool | None:
        """None if there is no telling: then neither the test nor its negation holds."""
        if criterion in _WITHOUT_ARGUMENT:
            return criterion == "all" or self._final
        if argument is None:
            self._config.warn(directive, "`Match` lacks an argument; the block was skipped")
            return None
        if criterion == "exec":
            host = self._hostname_as_written()
            command = self._expand(argument, h=host, k=self._get("hostkeyalias", host))
            return self._config.succeeds(directive, command)
        if criterion == "localnetwork":
            try:
                return self._config.network.has_address_in(argument)
            except ValueError:
                self._config.warn(directive, "`Match` has a bad network; the block was skipped")
                return None
        if criterion in ("host", "originalhost"):
            name = self._hostname_as_written() if criterion == "host" else self._original
            return matches(name.lower(), argument.lower().split(","))
        subjects = {
            "user": self._user(),
            "localuser": local_user(),
            "tagged": self._get("tag"),
            "sessiontype": "shell",
            "command": "",
        }
        if criterion not in subjects:
            self._config.warn(
                directive, f"`Match {criterion}` is not supported; the block was skipped"
            )
            return None
        subject = subjects[criterion]
        return matches(subject, argument.split(",")) if subject else not argument

    def _paths(self, words: Sequence[str]) -> tuple[Path, ...]:
        wanted = (word for word in dict.fromkeys(words) if word.lower() != "none")
        home = self._config.home
        return tuple(Path(expand_variables(expand_home(self._expand(w), home))) for w in wanted)

    def _expand(self, value: str, **overrides: str) -> str:
        if "%" not in value:
            return value
        tokens = self._tokens() | {"r": self._user()} | overrides
        digest = "".join(tokens[token] for token in "lhprj").encode(errors="replace")
        tokens["C"] = hashlib.sha1(digest, usedforsecurity=False).hexdigest()
        return _substitute(value, tokens)

    def _tokens(self) -> dict[str, str]:
        """Those that do not depend on the user's name, which may itself hold tokens."""
        local = socket.gethostname()
        return {
            "%": "%",
            "d": str(self._config.home),
            "h": self._hostname(),
            "i": str(getattr(os, "getuid", lambda: 0)()),
            "j": _last_hop(self._proxy("proxyjump")),
            "k": self._get("hostkeyalias").lower() or self._original,
            "L": local.partition(".")[0],
            "l": local,
            "n": self._original,
            "p": self._get("port", "22"),
            "u": local_user(),
        }


def _substitute(value: str, tokens: dict[str, str]) -> str:
    return re.sub(r"%(.)", lambda token: tokens.get(token[1], token[0]), value)


def _last_hop(chain: str) -> str:
    try:
        hops = parse_jumps(chain)
    except UnusableInput:
        return ""  # planning the route warns of it
    return hops[-1].name if hops else ""


def _criteria(directive: Directive) -> Iterator[tuple[str, str | None]]:
    """Each test of a Match line and its argument, which is None if it is missing."""
    words = iter(directive.words)
    for word in words:
        criterion, _, argument = word.partition("=")
        criterion = criterion.lower()
        if argument or criterion.removeprefix("!") in _WITHOUT_ARGUMENT:
            yield criterion, argument
            continue
        following = next(words, None)
        if following == "=":
            following = next(words, None)
        yield criterion, following and following.removeprefix("=")
