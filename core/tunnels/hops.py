"""Describes the route that was found to a host, with what OpenSSH needs to follow each hop."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bootmedic.core.case.case import Case
from bootmedic.core.model.host import Host, Role, Scope
from bootmedic.core.model.keys import KeyOrigin
from bootmedic.core.model.observation import Attempt, ConnectStage, State
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.routing.plan import ANY_NODE
from bootmedic.core.ssh.config import SshConfig
from bootmedic.core.ssh.connector import SshOptions
from bootmedic.core.ssh.route import Route
from bootmedic.core.tunnels.quoting import Shell

# ssh_config has no way to escape these.
_UNSPEAKABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|\$\{")


@dataclass(frozen=True)
class Hop:
    """One host on an exported route."""

    route: Route
    options: SshOptions  # of its connector, if it has one
    before: "Hop | None"
    dialled_as: str  # the name under which the user's own ssh_config holds its ProxyCommand
    overruled: bool  # the user's ssh_config would send that name elsewhere
    key_files: tuple[Path, ...]
    key_is_certain: bool
    host_key_alias: str | None
    host_key: str | None  # the fingerprint that was seen
    notes: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.route.host

    def chain(self) -> Iterator["Hop"]:
        if self.before:
            yield from self.before.chain()
        yield self


def nameable(path: Path) -> bool:
    """Whether ssh_config can spell the path."""
    return not _UNSPEAKABLE.search(str(path))


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_.]+", "-", text.lower()).strip("-.") or "cluster"


class Routes:
    """Chooses the route to export for each host, from what the case has seen."""

    def __init__(self, case: Case, shell: Shell) -> None:
        self._windows = shell is Shell.WINDOWS
        self._case = case
        self._plan = case.connections.plan
        self._rows = case.diagnosis().snapshot.rows
        around = case.environment
        self._users_config = SshConfig(
            around.home, around.system_ssh_config, around.dialer, may_run=case.mode is Mode.LIVE
        )

    def everywhere(self) -> list[Hop]:
        """Return one hop for each host. A jump is given the route that those behind it rely on."""
        hops = {host.name: hop for host in self._plan.hosts if (hop := self.to(host.name))}
        jumps = {jump.name: jump for h in hops.values() if h.before for jump in h.before.chain()}
        return list((hops | jumps).values())

    def to(self, name: str, *, as_jump: bool = False) -> Hop | None:
        """Return the last hop to a host, or None if it is removed or has no address."""
        host = self._plan.host(name)
        routes = self._plan.routes_as_jump(name) if as_jump else self._plan.routes(name)
        tried = [(route, self._attempt_over(route)) for route in routes]
        tried = [(r, a) for r, a in tried if r.via != ANY_NODE or (a and a.state.saw_banner)]
        if not tried:
            return None
        route, attempt = min(tried, key=lambda pair: _doubt(host, *pair))
        via = attempt.route[-1] if attempt and route.via == ANY_NODE else route.via
        return self._hop(host, route, attempt, self.to(via, as_jump=True) if via else None)

    def _attempt_over(self, route: Route) -> Attempt | None:
        def same(attempt: Attempt) -> bool:
            last = attempt.route[-1] if attempt.route else None
            same_hop = last in self._rows if route.via == ANY_NODE else last == route.last_hop
            place = route.kind, route.config.hostname, route.config.port
            return same_hop and (attempt.kind, attempt.address, attempt.port) == place

        attempts = self._rows[route.host][1].attempts if route.host in self._rows else ()
        return next(filter(same, attempts), None)

    def _hop(self, host: Host, route: Route, attempt: Attempt | None, before: Hop | None) -> Hop:
        config = route.config
        fingerprint = (attempt and attempt.key) or self._likely_key(host)
        file, key_note = self._key_file(fingerprint) if fingerprint else (None, "")
        notes = [key_note] if key_note else []
        if not (attempt and attempt.state.works):
            state = attempt.state if attempt else State.UNCHECKED
            notes.append(f"The route to {host.name} is not known to work ({state.label.lower()}).")
        options = SshOptions()
        if route.connector:
            options = route.connector.ssh_options(config, windows=self._windows)
        notes += filter(None, [options.note])
        usual = self._users_config.lookup(config.hostname, config.user)
        detour = before is None and bool(usual.proxy_jump or usual.proxy_command)
        seen = [
            s.detail for s in (attempt.steps if attempt else ()) if s.rung is ConnectStage.HOST_KEY
        ]
        own_alias = f"{slug(self._case.directory.key)}-{slug(host.name)}"
        others = [path for path in config.identity_files if nameable(path)]
        return Hop(
            route,
            options,
            before,
            dialled_as=self._name_with_command(route)
            if options.in_users_config
            else config.hostname,
            overruled=detour or usual.port != config.port,
            key_files=(file,) if file else tuple(others),
            key_is_certain=bool(file and attempt and attempt.key),
            host_key_alias=config.host_key_alias if host.role is Role.JUMP else own_alias,
            host_key=seen[0].partition(",")[0] if attempt and attempt.key and seen else None,
            notes=tuple(notes),
        )

    def _likely_key(self, host: Host) -> str | None:
        matching = (key.public for key in self._case.keys.found() if key.matches and key.public)
        return None if host.role is Role.JUMP else next((k.fingerprint for k in matching), None)

    def _key_file(self, fingerprint: str) -> tuple[Path | None, str]:
        """Return the file that holds the key, and a note if ssh cannot use it."""
        keys = self._case.keys
        file = keys.keyset.file_of(fingerprint)
        if file and nameable(file):
            exposed = sys.platform != "win32" and file.stat().st_mode & 0o077
            note = f"ssh refuses {file} while others may read it: run chmod 600 on it."
            return file.absolute(), note if exposed else ""
        origins = {
            k.origin for k in keys.found() if k.public and k.public.fingerprint == fingerprint
        }
        if KeyOrigin.AGENT in origins:
            return None, ""
        if file:
            place = "in a file whose path ssh_config cannot spell"
        elif KeyOrigin.INSTALLER in origins:
            place = "only in the installer's state file, which ssh cannot read"
        else:
            place = "only in bootmedic's keyring, which ssh cannot read"
        return None, f"The key {fingerprint} is {place}. Use `bootmedic ssh`, or ssh-add the key."

    def _name_with_command(self, route: Route) -> str:
        config = route.config
        for name in (route.host, config.hostname, *self._users_config.aliases()):
            found = self._users_config.lookup(name, config.user, config.port)
            if (found.hostname, found.proxy_command) == (config.hostname, config.proxy_command):
                return name
        return config.hostname


def _doubt(host: Host, route: Route, attempt: Attempt | None) -> tuple[int, bool]:
    """Rank a route by how far it got. With nothing known, a private address needs a jump."""
    furthest = list(State).index(attempt.state) if attempt and attempt.state.connected else None
    private = host.scope_of(route.config.hostname) is Scope.PRIVATE
    if furthest is not None:
        return furthest, False
    return len(State), private and route.is_direct
