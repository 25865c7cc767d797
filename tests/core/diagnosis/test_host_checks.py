from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bootmedic.core.diagnosis.checks import table
from bootmedic.core.model import inspection as model
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.config import Certificate, ConfigFacts
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.inspection import Answer, Disk, Inspection, Lookup, Probe, ServerAnswer
from bootmedic.core.model.observation import HostReachability, State
from bootmedic.core.model.progress import Outcome, Phase, Progress
from bootmedic.core.model.snapshot import Mode, Snapshot

NOW = datetime(2026, 1, 1, tzinfo=UTC)
HOUR, GIB = timedelta(hours=1), 1 << 30
CONFIG = ConfigFacts(Certificate("signer", "state", NOW - HOUR, NOW + 23 * HOUR))
API, BOOTSTRAP, OPERATORS = (
    Progress(phase, Outcome.FAILED) for phase in (Phase.API, Phase.BOOTSTRAP, Phase.OPERATORS)
)
RUNNING = Progress(Phase.BOOTSTRAP, Outcome.UNFINISHED, last_logged_at=NOW)
OVERDUE = replace(RUNNING, last_logged_at=NOW - 2 * HOUR)
STARTING = replace(RUNNING, phase=Phase.API)
NEVER_WAITED = Progress(Phase.CONFIG, Outcome.UNFINISHED)
COMPLETE = Progress(Phase.DONE, Outcome.COMPLETE)
BOOT = Inspection("bootstrap", Role.BOOTSTRAP, cluster_host=True, uptime=7200)
NODE = replace(BOOT, host="master-0", role=Role.MASTER)


def found(progress, *inspections, platform="none", config=CONFIG):
    cluster = Cluster(DirectoryKind.CLUSTER_API, domain="demo.example.com", platform=platform)
    hosts = tuple(Host(each.host, each.role) for each in inspections)
    reaches = tuple(HostReachability(host.name, State.OK) for host in hosts)
    snapshot = Snapshot(NOW, "d", Mode.LIVE, cluster, progress, hosts, reaches)
    snapshot = replace(snapshot, config=config, inspections=inspections)
    return [finding for rule in table.RULES for finding in rule(snapshot)]


def unresolved(host, label="api-int", **how):
    return replace(host, lookups=(Lookup(label, **how),))


def balanced(host, answer, port=6443, serves=True):
    local = Probe(f"localhost:{port}", Answer.HTTP, 200 if serves else 500)
    return replace(host, ports=(local, Probe(f"api-int:{port}", answer)))


def pulling(host, *answers):
    return replace(host, registries=tuple(Probe("example.com", answer) for answer in answers))


def with_disk(free, free_inodes=900):
    return replace(NODE, disks=(Disk("/var", 100 * GIB, int(free * GIB), 1000, free_inodes),))


def with_memory(total, available):
    return replace(NODE, memory=total * GIB, memory_available=int(available * GIB))


MOVED = replace(NODE, addresses=("192.0.2.21",), etcd_addresses=("192.0.2.20",))
SERVING = balanced(BOOT, Answer.HTTP)
RESOLVING = replace(NODE, lookups=(Lookup("api-int", ("192.0.2.250",)),))
CASES = {
    "host-cannot-resolve-api-int": [
        (BOOTSTRAP, [unresolved(NODE)], "cause"),
        (OVERDUE, [unresolved(NODE)], "cause"),
        (NEVER_WAITED, [SERVING, unresolved(NODE)], "cause"),
        (RUNNING, [unresolved(NODE)], "problem"),
        (API, [unresolved(BOOT)], "problem"),
        (STARTING, [unresolved(BOOT)], None),
        (BOOTSTRAP, [unresolved(NODE, timed_out=True)], "problem"),
        (BOOTSTRAP, [unresolved(BOOT), RESOLVING], "problem"),
        (BOOTSTRAP, [replace(unresolved(NODE), uptime=30)], None),
        (OVERDUE, [replace(BOOT, bootstrapped=True), unresolved(NODE)], "problem"),
        (OPERATORS, [unresolved(BOOT)], None),
    ],
    "host-cannot-resolve-apps": [
        (OPERATORS, [unresolved(NODE, model.APPS)], "cause"),
        (BOOTSTRAP, [unresolved(NODE, model.APPS)], None),
    ],
    "host-cannot-reach-api": [
        (BOOTSTRAP, [balanced(BOOT, Answer.REFUSED)], "cause"),
        (BOOTSTRAP, [SERVING, balanced(NODE, Answer.TIMEOUT, serves=False)], "cause"),
        (BOOTSTRAP, [balanced(BOOT, Answer.TIMEOUT)], "problem"),
        (BOOTSTRAP, [balanced(BOOT, Answer.HUNG_UP, serves=False)], None),
        (RUNNING, [balanced(BOOT, Answer.REFUSED)], None),
    ],
    "host-cannot-reach-machine-config-server": [
        (BOOTSTRAP, [balanced(BOOT, Answer.REFUSED, 22623)], "cause"),
        (BOOTSTRAP, [balanced(BOOT, Answer.REFUSED, 22623), NODE], "problem"),
        (BOOTSTRAP, [balanced(NODE, Answer.REFUSED, 22623)], None),
    ],
    "host-cannot-reach-registry": [
        (API, [pulling(BOOT, Answer.REFUSED)], "cause"),
        (BOOTSTRAP, [pulling(NODE, Answer.NO_NAME)], "cause"),
        (API, [pulling(BOOT, Answer.TIMEOUT)], "problem"),
        (API, [pulling(SERVING, Answer.REFUSED)], "problem"),
        (API, [pulling(BOOT, Answer.REFUSED, Answer.HTTP)], None),
        (STARTING, [pulling(BOOT, Answer.TIMEOUT)], None),
    ],
    "host-clock-skew": [
        (BOOTSTRAP, [BOOT, replace(NODE, clock_offset=-7200)], "cause"),
        (BOOTSTRAP, [replace(NODE, clock_offset=90_000)], "cause"),
        (BOOTSTRAP, [BOOT, replace(NODE, clock_offset=-600)], "problem"),
        (BOOTSTRAP, [replace(BOOT, clock_offset=90), replace(NODE, clock_offset=-90)], "problem"),
        (BOOTSTRAP, [BOOT, replace(NODE, clock_offset=20)], None),
    ],
    "host-disk-full": [
        (BOOTSTRAP, [with_disk(0.1)], "cause"),
        (BOOTSTRAP, [with_disk(50, free_inodes=0)], "cause"),
        (API, [with_disk(0.1)], "problem"),
        (BOOTSTRAP, [with_disk(8)], "problem"),
        (BOOTSTRAP, [with_disk(30)], None),
    ],
    "host-memory-low": [
        (BOOTSTRAP, [with_memory(4, 0.05)], "cause"),
        (BOOTSTRAP, [with_memory(4, 2)], "problem"),
        (RUNNING, [with_memory(16, 0.1)], "problem"),
        (RUNNING, [with_memory(4, 2)], None),
    ],
    "units-failed": [(BOOTSTRAP, [replace(NODE, failed_units=("crio.service",))], "problem")],
    "etcd-certificate-address": [
        (BOOTSTRAP, [MOVED], "cause"),
        (COMPLETE, [MOVED], "problem"),
        (BOOTSTRAP, [replace(MOVED, addresses=("192.0.2.21", "192.0.2.20"))], None),
        (BOOTSTRAP, [replace(MOVED, addresses=())], None),
    ],
}


@pytest.mark.parametrize(
    ("finding", "progress", "hosts", "severity"),
    [(finding, *case) for finding, cases in CASES.items() for case in cases],
)
def test_severity(finding, progress, hosts, severity):
    expected = [(finding, severity)] if severity else []
    assert [(f.id, f.severity) for f in found(progress, *hosts)] == expected
    strangers = [replace(host, cluster_host=False) for host in hosts]
    for unproven in (found(progress, *strangers), found(COMPLETE, *hosts), found(RUNNING, *hosts)):
        assert "cause" not in [f.severity for f in unproven]


def test_what_a_platform_provides_by_itself_is_not_blamed():
    assert not found(BOOTSTRAP, balanced(BOOT, Answer.TIMEOUT), platform="azure")
    [apps] = found(OPERATORS, unresolved(NODE, model.APPS), platform="aws")
    silent = replace(
        unresolved(NODE, servers=(ServerAnswer("192.0.2.20"),)), addresses=("192.0.2.20",)
    )
    [own_resolver] = found(BOOTSTRAP, silent, platform="baremetal")
    assert "coredns" in own_resolver.next_step
    assert apps.severity == own_resolver.severity == "problem"


def test_a_registry_counts_only_if_it_was_asked_through_the_proxy():
    host, config = (
        pulling(BOOT, Answer.PROXY_FAILED),
        ConfigFacts(proxies=("example.com:3128",)),
    )
    assert not found(API, host, config=config)
    assert found(API, replace(host, proxied=True), config=config)[0].area == "proxy"


def test_hosts_with_a_time_server_show_that_this_computer_is_wrong():
    [finding] = found(RUNNING, replace(NODE, clock_offset=7200, clock_synchronised=True))
    assert finding.title.startswith("This computer's clock")
    assert finding.evidence[0].text == "its clock is 2 hours ahead of this computer's"
