"""A case's cloud: which login to use, and its latest answer. Methods may block."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.network import Network
from bootmedic.core.case.options import Options
from bootmedic.core.case.settings import CaseSettings
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.model.cloud import CloudFacts, CloudReport, Console, QueryState
from bootmedic.core.model.host import Host, Scope, parse_ip
from bootmedic.core.platforms.protocol import (
    Access,
    Cloud,
    CloudChanges,
    CloudError,
    EndpointUnapproved,
    Hints,
    Provider,
    TypedField,
)
from bootmedic.core.sources.install_dir import InstallDirectory

_TYPED = "cloud-login"
_CONSOLE_LINES = 300
_LONGEST_WAIT = 12  # times --timeout


@dataclass(frozen=True)
class LoginChoices:
    profiles: list[str]
    fields: tuple[TypedField, ...]
    has_typed: bool


class CaseCloud:
    def __init__(
        self,
        directory: Callable[[], InstallDirectory],
        options: Options,
        environment: Environment,
        settings: CaseSettings,
        network: Network,
    ) -> None:
        self.report: CloudReport | None = None
        self._directory = directory
        self._options = options
        self._providers = environment.clouds
        self._vault = environment.key_sources.vault
        self._settings = settings
        self._redactor = network.redactor
        self._changed = network.changed.set
        self._cloud: Cloud | None = None
        self._last_answer: CloudReport | None = None

    @property
    def exists(self) -> bool:
        cluster = self._directory().cluster
        return (
            self._options.cloud and cluster.platform in self._providers and bool(cluster.infra_id)
        )

    @property
    def facts(self) -> CloudFacts | None:
        return self.report.facts if self.report else None

    def login_choices(self) -> LoginChoices:
        provider = self._provider()
        return LoginChoices(provider.profiles(), provider.typed_fields, self._has_typed_login())

    def choose_profile(self, profile: str, *, metadata: bool = False) -> None:
        """In place of a typed login. An empty name leaves the choice to the SDK."""
        if self._has_typed_login():
            self._vault.remove(_TYPED, self._directory().key)
        self._settings.set_cloud(profile, metadata=metadata)
        self._publish(None)

    def type_login(self, values: Mapping[str, str]) -> bool:
        """True if the keyring holds it, False if only memory does. Raises UnusableInput."""
        for field in self._provider().typed_fields:
            if not (field.optional or values.get(field.name)):
                raise UnusableInput(f"{field.label} is missing.")
        given = json.dumps({name: value for name, value in values.items() if value})
        directory = self._directory()
        facts = {"cluster": directory.cluster.title, "platform": directory.cluster.platform or ""}
        entry = self._vault.put(_TYPED, directory.key, given.encode(), facts)
        self._settings.set_cloud("", metadata=False)
        self._publish(None)
        return not entry.in_memory

    def expect(self) -> None:
        self._publish(
            replace(self.report or CloudReport(QueryState.UNDER_WAY), asking=QueryState.UNDER_WAY)
        )

    def expect_no_more(self) -> None:
        if self.report and self.report.asking is QueryState.UNDER_WAY:
            self._publish(self._last_answer)

    def ask(self, found_machines: Callable[[], object], cancel: CancelToken) -> None:
        """Trouble goes into the report. Raises only Cancelled."""
        earlier = self.report or CloudReport(QueryState.UNDER_WAY)
        seconds = self._options.timeout * _LONGEST_WAIT
        with cancel.scope() as scope:

            def found(facts: CloudFacts) -> None:
                self._redactor.learn(self._cloud.secrets() if self._cloud else ())
                if not (scope.cancelled or earlier.facts):  # half of the new would hide the old
                    self._publish(CloudReport(QueryState.UNDER_WAY, self._redactor.record(facts)))
                    found_machines()

            try:
                facts = scope.wait(spawn(partial(self._survey, found, scope), "cloud"), seconds)
                report = CloudReport(QueryState.ANSWERED, facts, consoles=earlier.consoles)
            except TimeoutError:
                report = self._failed(
                    BootmedicError(f"It gave no answer in {seconds:g} s.", "Check again.")
                )
            except BootmedicError as error:
                report = self._failed(error)
        self._publish(self._redactor.record(report))

    def read_consoles(self, hosts: Sequence[Host], cancel: CancelToken) -> None:
        cloud, consoles = self._cloud, []
        if cloud is None or self.facts is None:
            return
        with cancel.scope() as scope:
            reads = {
                host.name: spawn(partial(cloud.console, host.instance_id, scope), "console")
                for host in hosts
                if host.instance_id in self.facts.by_id and host.instance_id
            }
            for name, read in reads.items():
                with suppress(CloudError, TimeoutError):
                    lines = scope.wait(read, self._options.timeout * 2).splitlines()
                    consoles.append(Console(name, tuple(lines[-_CONSOLE_LINES:])))
        if self.report:
            self._publish(replace(self.report, consoles=self._redactor.record(tuple(consoles))))

    def changes(self) -> CloudChanges:
        """With the login that gave `facts`."""
        return (self._cloud or self.open()).changes

    def open(self) -> Cloud:
        """Raises BootmedicError."""
        directory, access = self._directory(), self._access()
        try:
            cloud = self._provider().open(directory.cluster, access)
        except EndpointUnapproved as error:
            if not self._options.trust_endpoints:
                raise
            approved = access.approved_endpoints | set(error.urls)
            cloud = self._provider().open(
                directory.cluster, replace(access, approved_endpoints=approved)
            )
        self._cloud = cloud
        return cloud

    def _survey(self, found: Callable[[CloudFacts], None], cancel: CancelToken) -> CloudFacts:
        cloud, hosts = self.open(), [host for host in self._directory().hosts if not host.removed]
        addresses = [
            a.address for host in hosts for a in host.addresses if a.scope is not Scope.PRIVATE
        ]
        addresses += (host.address for host in self._settings.stored.hosts)
        hints = Hints(
            tuple(host.instance_id for host in hosts if host.instance_id),
            tuple(filter(parse_ip, addresses)),
        )
        try:
            return cloud.survey(hints, found, cancel)
        finally:
            self._redactor.learn(cloud.secrets())

    def _access(self) -> Access:
        directory, settings, typed = self._directory(), self._settings.stored, {}
        for entry in self._vault.entries(_TYPED):
            if entry.name == directory.key and self._options.cloud_profile is None:
                typed = json.loads(self._vault.secret(entry))
        return Access(
            self._settings.cloud_profile or None,
            typed,
            frozenset(settings.approved_endpoints),
            self._options.cloud_metadata or settings.cloud_metadata,
            directory.location.folder,
            self._options.timeout,
        )

    def _has_typed_login(self) -> bool:
        return any(entry.name == self._directory().key for entry in self._vault.entries(_TYPED))

    def _provider(self) -> Provider:
        return self._providers[self._directory().cluster.platform or ""]()

    def _failed(self, error: BootmedicError) -> CloudReport:
        unapproved = error.urls if isinstance(error, EndpointUnapproved) else ()
        return CloudReport(
            QueryState.FAILED, self.facts, error.cause, error.next_step, (), unapproved
        )

    def _publish(self, report: CloudReport | None) -> None:
        self.report = report
        if not (report and report.asking is QueryState.UNDER_WAY):
            self._last_answer = report
        self._changed()
