"""Lends an open case to the fixes."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from bootmedic.core.case import accounts
from bootmedic.core.case.connecting import why_not_connected
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Cancelled, Refusal
from bootmedic.core.fixes.protocol import Source
from bootmedic.core.keys import stored_keys
from bootmedic.core.keys.vault import VaultUnavailable
from bootmedic.core.kube.client import Client
from bootmedic.core.model.fix import AccountIds, parameters
from bootmedic.core.model.keys import KeyOrigin, PublicKey
from bootmedic.core.model.observation import HostReachability
from bootmedic.core.model.snapshot import Diagnosis, Mode
from bootmedic.core.platforms.protocol import CloudChanges
from bootmedic.core.sources.inputs import consumed_inputs
from bootmedic.core.ssh.session import output_of

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

_COMMAND_SECONDS = 60
_SUCCEEDED = "bootmedic-succeeded"


class CaseFixContext:
    def __init__(self, case: Case) -> None:
        self._case = case

    def diagnosis(self) -> Diagnosis:
        return self._case.diagnosis()

    def look(self, sources: Collection[Source], host: str | None, cancel: CancelToken) -> None:
        case = self._case
        if Source.EVERYTHING in sources:
            self._despite_new_plans(lambda: case.reload(cancel), cancel)
            self._despite_new_plans(lambda: case.check(cancel), cancel)
        if Source.CLOUD in sources and case.cloud.exists and case.mode is Mode.LIVE:
            case.cloud.ask(lambda: None, cancel)
        if Source.API in sources:
            self._despite_new_plans(lambda: case.kube.ask(cancel), cancel)
        if {Source.CLOUD, Source.API} & {*sources} and case.refresh_hosts():
            case.plan()
        if Source.HOST in sources and host:
            self.probe(host, cancel, log_in=False)

    def probe(self, host: str, cancel: CancelToken, *, log_in: bool) -> HostReachability:
        case = self._case
        self._require_connected()
        name = case.host(host).name

        def once() -> None:
            case.connections.reconsider(asked_by_user=log_in)
            if log_in:
                case.inspector.begin_round(name)
                case.observer.survey(cancel, name)
                case.network.host_keys.save()
            else:
                case.connections.probe(name, cancel, afresh=True)

        self._despite_new_plans(once, cancel)
        return case.snapshot().rows[name][1]

    def port_opens(self, host: str, port: int, cancel: CancelToken) -> bool:
        self._require_connected()
        stream = self._case.connections.open_port(self._case.host(host).name, port, cancel).stream
        if stream:
            stream.close()
        return stream is not None

    def cloud(self, cancel: CancelToken) -> CloudChanges:
        cloud = self._case.cloud
        self._require_connected()
        if not cloud.exists:
            raise Refusal("This case does not ask its cloud.", "Open it without --no-cloud.")
        if cloud.facts is None:
            cloud.ask(lambda: None, cancel)
        if cloud.facts is None:
            assert cloud.report is not None
            raise Refusal(cloud.report.trouble, cloud.report.next_step)
        return cloud.changes()

    def account_ids(self, source: Source, cancel: CancelToken, *, is_up: bool = True) -> AccountIds:
        if source is Source.API:
            return parameters(**accounts.api_ids(self._case, cancel, ask=is_up))
        return parameters(**self.cloud(cancel).account_ids(cancel))

    def is_clusters_own(self, source: Source, account: str) -> bool:
        if source is Source.API:
            return accounts.api_is_clusters_own(self._case)
        return accounts.cloud_is_clusters_own(self._case, account)

    def api(self, cancel: CancelToken) -> AbstractContextManager[Client]:
        return self._case.kube.client(cancel)

    def run_as_root(self, host: str, command: str, cancel: CancelToken) -> None:
        link = self._case.history.open_link(host)
        if link is None:
            raise Refusal(f"No connection to {host} is open any more.", "Reboot it instead.")
        script = f"sudo -n sh -c {shlex.quote(command)} 2>&1 && echo {_SUCCEEDED}"
        said = output_of(link, script, _COMMAND_SECONDS, cancel).decode(errors="replace").strip()
        if not said.endswith(_SUCCEEDED):
            words = self._case.redactor.text(said[-300:]) or "it gave no answer"
            advice = "Reboot it instead."
            if words.startswith("sudo:"):
                advice = (
                    f"Ask an administrator for sudo without a password on {host}, or reboot it."
                )
            raise BootmedicError(f"`{command}` failed on {host}: {words}", advice)

    @property
    def jump(self) -> str:
        return self._case.settings.stored.jump

    def remember_jump(self, jump: str) -> None:
        settings = self._case.settings
        settings.set_route(jump, settings.stored.proxy)
        self._case.plan()

    def try_jump(self, jump: str, host: str, cancel: CancelToken) -> None:
        case = self._case
        try:
            with case.settings.trying(jump):
                case.plan()
                case.connections.try_again()
                reach = self.probe(host, cancel, log_in=False)
                if reach.state.saw_banner and reach.best:
                    hops = tuple(case.connections.plan.chosen_hops)
                    if reach.best.route[: len(hops)] == hops:
                        return
                    raise BootmedicError(
                        f"{host} answers, but not through {jump}.", "It needs no bastion."
                    )
                error = why_not_connected(case.diagnosis(), host)
                about = next((f for f in error.findings if host not in f.hosts), None)
                raise BootmedicError(
                    f"{about.title}." if about else error.cause, (about or error).next_step
                )
        finally:
            case.plan()

    def key_in(self, file: Path, passphrase: str | None) -> PublicKey:
        key_file = stored_keys.KeyFile(file)
        known = self._case.keys.keyset.opened(key_file.private) if passphrase is None else None
        return key_file.public(known or key_file.decrypted(passphrase))

    def keep_key(self, file: Path, passphrase: str | None) -> str:
        keys = self._case.keys
        try:
            if not keys.import_file(file, passphrase).in_memory:
                return "It is in the keyring."
        except VaultUnavailable:
            pass
        keys.add_file(file)
        return "There is no keyring to be had, so only its file is remembered."

    def forget_key(self, file: Path | None, fingerprint: str) -> None:
        keys = self._case.keys
        for key in keys.found():
            if key.origin is KeyOrigin.KEYRING and key.fingerprint == fingerprint:
                if keys.is_only_copy(key):
                    raise Refusal(
                        "The keyring holds the only copy of this key now.",
                        "If you really want it gone, remove it on the Keys page.",
                    )
                keys.remove(key)
        if file:
            keys.forget_file(str(file))

    def install_inputs(self) -> Mapping[str, bytes]:
        return consumed_inputs(self._case.directory.location.tree)

    def _require_connected(self) -> None:
        if self._case.mode is not Mode.LIVE:
            raise Refusal("This case is not connected.", "Open it without --offline, or connect.")

    def _despite_new_plans(self, work: Callable[[], object], cancel: CancelToken) -> None:
        """The window's watch may plan afresh meanwhile, which calls off whatever was dialling."""
        while True:
            connections = self._case.connections
            try:
                work()
            except Cancelled:
                cancel.check()
                if connections is self._case.connections:
                    raise
            else:
                return
