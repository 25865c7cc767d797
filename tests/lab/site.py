"""A cluster in the lab, its install directory, and the laptop that looks at it."""

from dataclasses import replace

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.practice.pki import SshKeyPair
from tests.lab.host import LabHost
from tests.support.cluster_files import ClusterFiles, write_key
from tests.support.seen import Seen

TIMEOUT = 2.0


class Site:
    def __init__(self, lab, home, key=None):
        self.lab, self.home = lab, home
        self.path = home / "clusters" / "demo"
        self.key = key or SshKeyPair.generate("me@example.com")
        self.key_file = write_key(home / ".ssh/id_ed25519", self.key)
        self.files = None
        self.masters = []
        self._cases = []

    def describe(self, **config):
        self.files = ClusterFiles(self.path, self.key.public, **config)
        return self.files

    def cluster(self, masters=2, public="203.0.113.10", bootstrap_options="", **config):
        """A bootstrap host, with masters that only their own network reaches."""
        keys = [self.key.public, self.describe(**config).installer_key.public]
        addresses = filter(None, (public, "192.0.2.10"))
        self.bootstrap = self.node("bootstrap", *addresses, keys=keys, options=bootstrap_options)
        self.masters = [self.node(f"master-{n}", f"192.0.2.{20 + n}") for n in range(masters)]
        return self

    def node(self, name, *addresses, **options):
        self.files.machine(name, *addresses)
        return self.host(name, *addresses, **options)

    def host(self, name, *addresses, keys=None, **options):
        return LabHost(self.lab, name, *addresses, keys=keys or [self.key.public], **options)

    def bastion(self, **options):
        return self.host("bastion", "203.0.113.5", "192.0.2.5", **options)

    def ssh_config(self, text):
        (self.home / ".ssh/config").write_text(text)

    def environment(self):
        return replace(Environment.real(), system_ssh_config=None)

    def open(self, environment=None, path=None, prompter=None, **options):
        options = Options(**{"timeout": TIMEOUT, **options})
        environment = environment or self.environment()
        self._cases.append(open_case(str(path or self.path), options, environment, None, prompter))
        return self._cases[-1]

    def diagnose(self, **options):
        case = self.open(**options)
        try:
            return Seen(case.check(CancelToken()))
        finally:
            case.close()

    def close(self):
        for case in self._cases:
            case.close()
