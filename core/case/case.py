"""One install directory, opened. Methods may block, so the window calls them off its thread."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

from bootmedic.core.case.checkup import Checkup
from bootmedic.core.case.cloud import CaseCloud
from bootmedic.core.case.connecting import check_may_dial, find_host, why_not_connected
from bootmedic.core.case.current import keep_current
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.following import FollowedDirectory, what_is_planned
from bootmedic.core.case.inspector import Inspector
from bootmedic.core.case.keys import CaseKeys
from bootmedic.core.case.kube import CaseKube
from bootmedic.core.case.logs import CaseLogs
from bootmedic.core.case.network import Network
from bootmedic.core.case.observer import Uses
from bootmedic.core.case.options import Options
from bootmedic.core.case.pending import PendingChecks
from bootmedic.core.case.remote import doorway_options, open_remote, parse_remote
from bootmedic.core.case.replay import as_recording, replayed
from bootmedic.core.case.settings import CaseSettings
from bootmedic.core.case.source_address import SourceAddress
from bootmedic.core.case.watch import PollIntervals
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.diagnosis.paths.walk import paths_to
from bootmedic.core.errors import Cancelled
from bootmedic.core.fixes.catalogue import with_fixes
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.observation import HostKeyChange
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot
from bootmedic.core.net.proxy_spec import parse_proxy
from bootmedic.core.prompts import Prompter
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.routing.plan import RoutePlan
from bootmedic.core.shells.debug_pods import DebugPods, FixesWithPods
from bootmedic.core.sources.hosts.roster import roster
from bootmedic.core.sources.install_dir import InstallDirectory
from bootmedic.core.sources.locate import locate, locate_text
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.secrets import deep_secrets, stamp_of
from bootmedic.core.ssh.config import SshConfig
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.jump_spec import JumpSpec, parse_jumps
from bootmedic.core.ssh.sftp_tree import ServerLost
from bootmedic.core.storage.formats import RecentCase


class Case:
    def __init__(
        self,
        location: Location,
        options: Options,
        environment: Environment,
        network: Network,
        cancel: CancelToken,
        server: JumpSpec | None = None,
    ) -> None:
        """`server` holds the directory, and is the first jump."""
        self.options = options
        self.environment = environment
        self.changed = network.changed  # set whenever `diagnosis` would say something new
        self.redactor = network.redactor
        self.history = network.history
        self.network = network
        self._host_keys = network.host_keys
        self._server = server
        self.checks = PendingChecks(self._expect_answers, self._expect_no_more)
        self._files = FollowedDirectory(location, cancel)
        directory = self.directory
        self.settings = CaseSettings(environment.store.settings(directory.key), options)
        self._unreadable = environment.store.unreadable(directory.key)
        self.keys = CaseKeys(network.keys, environment.key_sources, self.settings)
        self.cloud = CaseCloud(lambda: self.directory, options, environment, self.settings, network)
        self.source = SourceAddress(options, environment)
        self.logs = CaseLogs(self)
        self.kube = CaseKube(self)
        self.inspector = Inspector(self, partial(self.logs.add, live=True))
        network.serve(directory)
        self._secrets_stamp: object = None
        self.learn_secrets(cancel)
        self.pods = DebugPods(self)
        self.fixes = FixesWithPods(self, self.pods)
        if self._files.recording:
            self.history.show_instead(self._files.recording.logins)
        self.keys.search(directory)
        self.plan()

    @classmethod
    def open(
        cls,
        path: str | bytes,
        options: Options,
        environment: Environment,
        cancel: CancelToken | None = None,
        prompter: Prompter | None = None,
    ) -> Case:
        """Reads files only, and dials only a server that holds them. Raises UnusableInput."""
        cancel = cancel or CancelToken()
        network = Network(environment, options.timeout, prompter)
        if isinstance(path, bytes):
            return cls(locate_text(path, "pasted text"), options, environment, network, cancel)
        if (remote := parse_remote(path)) is None:
            return cls(locate(path, cancel), options, environment, network, cancel)
        with ExitStack() as on_failure:
            on_failure.callback(network.close)
            # Until its files are read, the case is one of a server and no cluster.
            doorway = cls(
                remote.placeholder(),
                doorway_options(options),
                environment,
                network,
                cancel,
                remote.server,
            )
            location = open_remote(remote, doorway, network, prompter, cancel)
            case = cls(location, options, environment, network, cancel, remote.server)
            on_failure.pop_all()
        return case

    def close(self) -> None:
        with closing(self.network):
            self.pods.close()

    @property
    def directory(self) -> InstallDirectory:
        return self._files.latest

    @property
    def mode(self) -> Mode:
        if self.directory.location.archive:
            return Mode.ARCHIVE
        if self.options.offline:
            return Mode.OFFLINE
        connect = self.settings.stored.connect
        if self.options.ask_before_connecting and not connect:
            return Mode.FILES_ONLY if connect is False or not self._own_cluster else Mode.LIVE
        return Mode.LIVE

    @property
    def must_ask_before_connecting(self) -> bool:
        undecided = self.settings.stored.connect is None
        return (
            self.mode is Mode.FILES_ONLY
            and undecided
            and bool(self.observer.hosts or self.cloud.exists)
        )

    @property
    def node_logins_allowed(self) -> bool:
        agreed = self.options.login is True or self.settings.stored.node_logins
        return agreed or not self.directory.cluster.login_may_mark_nodes

    @property
    def connections(self) -> ConnectionManager:
        """Of the current plan. For the other parts of the case, not for the window."""
        return self.observer.connections

    @property
    def storage_warnings(self) -> list[FileWarning]:
        """What is wrong in the data folder. Touches no disk."""
        holders = (self.settings.document, self.history, self.fixes.history.ledger, self.keys.vault)
        held = (holder.warning for holder in holders)
        return [*self._host_keys.warnings, *filter(None, held), *self._unreadable]

    def diagnosis(self) -> Diagnosis:
        """Of what is known now. Touches neither disk nor network."""
        diagnosis = diagnose(self.snapshot())
        return (as_recording if diagnosis.snapshot.recorded else with_fixes)(diagnosis)

    def snapshot(self) -> Snapshot:
        # Read first: what a check has found is in place by the time that it says it has ended.
        dialling, awaiting_answers = self.checks.dialling, self.checks.any
        observer, directory = self.observer, self.directory
        plan = observer.connections.plan
        warnings = (
            *directory.warnings,
            *self._ssh_config.warnings,
            *plan.warnings,
            *self.logs.warnings,
            *filter(None, [self.source.warning]),
            *self.storage_warnings,
        )
        hosts, reaches = self.network.results.rows(self._hosts())
        logs = self.logs.scanned
        own = Snapshot(
            taken_at=self.environment.now(),
            path=directory.location.label,
            mode=self.mode,
            cluster=self.redactor.record(directory.cluster),
            progress=self.redactor.record(directory.progress),
            hosts=hosts,
            reaches=reaches,
            endpoints=tuple(observer.endpoints.values()),
            journal=observer.journal,
            keys=self.redactor.record(self.keys.found()),
            warnings=self.redactor.record(tuple(dict.fromkeys(warnings))),
            node_logins_withheld=self.options.login is None and not self.node_logins_allowed,
            checking=dialling and self.mode is Mode.LIVE,
            awaiting_answers=awaiting_answers,
            cloud=self.cloud.report,
            source_ip=self.source.given,
            seen_as=tuple(self.source.seen_as.values()),
            config=self.redactor.record(directory.config),
            inspections=self.inspector.inspections,
            kube=self.kube.report,
            logins=self.history.latest,
            fixes=self.fixes.history.runs,
            connected=self.history.connected,
            folder=str(directory.location.folder or "") or directory.location.remote_folder,
            logs=logs,
            rules=self.logs.rules_of(logs),
            reading_logs=self.logs.reading,
        )
        return replayed(self._files.recording, own) if self._files.recording else own

    paths_to = staticmethod(paths_to)

    def check(self, cancel: CancelToken, host: str | None = None) -> Diagnosis:
        """Look at the cluster. A refused login is tried again, so the user must have asked."""
        cancel.check()
        try:
            with self.checks.running() as set_dialling:
                Checkup(self, host, set_dialling).run(cancel)
        finally:
            self.changed.set()
        return self.diagnosis()

    def ask_cloud(self, cancel: CancelToken) -> None:
        """For a command that needs the hosts' addresses, but no diagnosis."""
        if self.mode is Mode.LIVE and self.cloud.exists:
            with cancel.scope() as scope, suppress(Cancelled):
                self.cloud.ask(scope.cancel, scope)  # only as far as the machines
            cancel.check()
            if self.refresh_hosts():
                self.plan()

    def watch(self, cancel: CancelToken, intervals: PollIntervals) -> None:
        """Keep the hosts' states and the install's progress current, until cancelled."""
        keep_current(self, intervals, cancel)

    def reload(self, cancel: CancelToken) -> None:
        """Take up changes to the directory, the keys, ssh_config and the user's choices."""
        self.reread(cancel)
        self._unreadable = self.environment.store.unreadable(self.directory.key)
        self._host_keys.reread()
        self.fixes.reread()
        self.keys.search(self.directory)
        self.plan()

    def host(self, name: str) -> Host:
        """By short name, full name or address. Raises UnusableInput."""
        return find_host(self._hosts(), name, self.directory.cluster.domain)

    def connect(self, host: Host, purpose: Purpose, cancel: CancelToken) -> SshConnection:
        """Log in; the caller closes the link. Raises NotConnected."""
        check_may_dial(self.mode, host)
        if purpose is not Purpose.TUNNEL:  # which reconnects unasked
            self.connections.try_again()
        link = self._connect(host, purpose, cancel)
        self._host_keys.save()
        if link is None:
            raise why_not_connected(self.diagnosis(), host.name)
        return link

    def trust_host_key(self, change: HostKeyChange) -> None:
        """Accept exactly the key that the user was shown."""
        self._host_keys.trust(change)

    def note_as_recent(self) -> None:
        cluster, now = self.directory.cluster, self.environment.now()
        recent = RecentCase(self.directory.location.label, cluster.title, cluster.summary, now)
        self.environment.store.note_opened(recent)

    def plan(self) -> None:
        """Work out every way to every host afresh. Nothing is dialled."""
        directory, home = self.directory, self.environment.home
        hosts = self._planned = self._roster()
        self._own_cluster = self.keys.keyset.belongs_to_user
        may_run = self.mode is Mode.LIVE
        system, dialer = self.environment.system_ssh_config, self.environment.dialer
        self._ssh_config = SshConfig(home, system, dialer, may_run=may_run)
        jumps = (*filter(None, [self._server]), *parse_jumps(self.settings.jump))
        plan = RoutePlan(hosts, jumps, self._ssh_config, parse_proxy(self.settings.proxy))
        self.observer = self.network.observer(
            directory,
            plan,
            Uses(self._visited, self._keep_journal),
            log_in=self.options.login is not False,
            node_logins=self.node_logins_allowed,
        )
        files = {
            f
            for h in plan.hosts
            for route in plan.routes(h.name)
            for f in route.config.identity_files
        }
        self.keys.note_configured(sorted(files))
        self._own_cluster = self.keys.keyset.belongs_to_user
        self.changed.set()

    def refresh_hosts(self) -> bool:
        """Show what the cloud and the cluster said of the hosts. True if that takes a new plan."""

        def dialled(hosts: Sequence[Host]) -> set[object]:
            return {(h.name, h.removed, frozenset(a.address for a in h.addresses)) for h in hosts}

        hosts = self._roster()
        self.changed.set()
        return dialled(hosts) != dialled(self._planned)

    def _expect_answers(self) -> None:
        self.logs.reading = True
        if self.mode is Mode.LIVE and self.cloud.exists:
            self.cloud.expect()
        self.changed.set()

    def _expect_no_more(self) -> None:
        """After a check that was called off, nothing may go on saying that it is under way."""
        self.logs.reading = False
        self.cloud.expect_no_more()
        self.network.results.expect(())

    def _visited(self, host: Host, link: SshConnection, cancel: CancelToken) -> None:
        if self.cloud.exists:
            self.source.learn_from(host, link, cancel)
        self.inspector.visit(host, link, cancel)

    def _keep_journal(self, host: Host, name: str, data: bytes) -> None:
        self.logs.add(host, name, LogKind.JOURNAL, data)

    def _hosts(self) -> list[Host]:
        """The plan's, with whatever the cloud has said of them since."""
        return [
            host if host.role is Role.JUMP else self._described.get(host.name, host)
            for host in self.connections.plan.hosts
        ]

    def _roster(self) -> tuple[Host, ...]:
        directory, added = self.directory, self.settings.stored.hosts
        hosts = roster(
            directory.cluster, directory.progress, directory.hosts, added, self.cloud.facts
        )
        hosts = self.kube.with_nodes(hosts)
        self._described = {host.name: host for host in hosts}
        return hosts

    def _connect(self, host: Host, purpose: Purpose, cancel: CancelToken) -> SshConnection | None:
        """A new plan calls off the old one's jumps, which must not call off this login."""
        while True:
            connections = self.connections
            try:
                outcome = connections.connect(host.name, purpose, cancel)
            except Cancelled:
                cancel.check()
                if connections is self.connections:
                    raise
            else:
                if outcome.link or connections is self.connections:
                    return outcome.link

    def learn_secrets(self, cancel: CancelToken) -> None:
        """All that the files hold, before any of their text is shown."""
        directory = self.directory
        self.redactor.learn(directory.credentials.secrets | directory.location.secrets)
        with suppress(ServerLost):
            if (stamp := stamp_of(directory.location.tree)) != self._secrets_stamp:
                self.redactor.learn(deep_secrets(directory.location.tree, cancel))
                self._secrets_stamp = stamp

    def reread(self, cancel: CancelToken) -> bool:
        """True if that takes a new plan."""
        before = what_is_planned(self.directory)
        if self._files.reread(cancel):
            self.learn_secrets(cancel)
            self.changed.set()
        return what_is_planned(self.directory) != before
