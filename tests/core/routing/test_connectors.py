"""A new kind of first hop takes one class and one line in the registry."""

from contextlib import closing

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.observation import RouteKind
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.core.routing.connectors.protocol import Provider
from bootmedic.core.routing.connectors.registry import PROVIDERS
from bootmedic.core.routing.monitor import HostMonitor
from bootmedic.core.ssh.connector import Connector, SshOptions
from bootmedic.core.ssh.session import output_of
from bootmedic.core.tunnels.openssh import ssh_command, ssh_config
from bootmedic.core.tunnels.quoting import Shell
from tests.support.seen import Seen
from tests.support.waiting import wait_until

BACK_DOORS = {"master-0": "203.0.113.20"}


class Wormhole(Connector, Provider):
    """Reaches a host at an address that no file names, as a cloud's tunnel would."""

    label = "the wormhole"
    kind = RouteKind.CHOSEN
    probe_interval = 3600
    ssh_only = True

    def __init__(self, tools):
        self.ports = []
        self._dialer = tools.dialer

    def offer(self, destination):
        return self if destination.host and destination.host.name in BACK_DOORS else None

    async def open(self, dial):
        self.ports.append(dial.config.port)
        return await self._dialer.connect([BACK_DOORS["master-0"]], dial.config.port, dial.begin())

    def ssh_options(self, config, *, windows):
        return SshOptions(("wormhole", config.hostname), note="Install wormhole first.")


@pytest.fixture
def case(site):
    site.describe().machine("master-0", "192.0.2.20")
    site.host("master-0", "192.0.2.20", "203.0.113.20")
    site.node("bootstrap", "203.0.113.21")
    PROVIDERS.append(Wormhole)
    try:
        return site.open()
    finally:
        PROVIDERS.remove(Wormhole)


def test_it_is_planned_raced_and_logged_in_through(case):
    seen = Seen(case.check(CancelToken()))

    assert seen.states == {"master-0": "ok", "bootstrap": "ok"}
    assert seen.routes == {"master-0": ["the wormhole"], "bootstrap": []}
    with closing(case.connect(case.host("master-0"), Purpose.COMMAND, CancelToken())) as link:
        assert output_of(link, "echo through", 30, CancelToken()) == b"through\n"


def test_it_is_exported_as_it_asks(case):
    case.check(CancelToken())

    config = ssh_config(case, Shell.POSIX)

    assert "    ProxyCommand wormhole 192.0.2.20\n" in config.text
    assert config.notes == ("Install wormhole first.",)
    assert "ProxyCommand=wormhole 192.0.2.20" in ssh_command(case, "master-0", Shell.POSIX).text


def test_it_sets_its_own_interval_and_ports(case):
    wormhole, results = case.network.providers[-1], case.network.results
    case.check(CancelToken())
    monitor, times = HostMonitor(case.network, PollIntervals(working=0, failing=0)), set()

    def other_host_was_probed_often():
        monitor.tick(CancelToken())
        times.add(results.rows([case.host("bootstrap")])[1][0].checked_at)
        return len(times) > 3

    wait_until(other_host_was_probed_often)
    case.connections.open_port("master-0", 6443, CancelToken())

    assert wormhole.ports == [22]
