"""A diagnosis and a fix's proof take in every host. The hosts run a real sshd."""

import pytest

from bootmedic.core.collectors import ssh, workers
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.checks import table
from bootmedic.core.model.fix import FixRequest, RunState
from bootmedic.core.model.host import Role
from bootmedic.core.model.kube import Condition, KubeReport, Node
from tests.lab.journal import equip


def set_clock(host, hours):
    script = f'#!/bin/sh\nexec /bin/date -d "{hours} hours" "$@"\n'
    host.namespace.sh("cat > /usr/local/bin/date; chmod 755 /usr/local/bin/date", script)


def test_a_fix_is_verified_only_when_its_check_passes_on_every_host(site):
    first, second = site.cluster().masters
    for master in site.masters:
        equip(master)
        set_clock(master, -5)
    case = site.open()
    case.check(CancelToken())
    request = FixRequest("host-clock-skew")
    plan = case.fixes.plan(request)

    def verify():
        return case.fixes.apply(request, plan, lambda _: None, CancelToken())

    set_clock(first, 0)
    run = verify()
    assert run.state is RunState.UNVERIFIED and "master-1" in run.detail
    second.stop_sshd()
    run = verify()
    assert run.state is RunState.UNVERIFIED and "master-1. bootmedic gets no answer" in run.detail
    set_clock(second, 0)
    second.start_sshd()
    run = verify()
    assert run.state is RunState.VERIFIED and "master-0 and master-1" in run.detail


@pytest.mark.parametrize(
    ("ready", "chosen"), [((), {"worker-0", "worker-1"}), ((0, 1), {"worker-0", "worker-2"})]
)
def test_of_too_many_workers_those_that_are_not_ready_come_first(site, monkeypatch, ready, chosen):
    for module in (ssh, workers, table):
        monkeypatch.setattr(module, "MOST_WORKERS", 2)
    conditions = (Condition("Ready", "True"),)
    nodes = tuple(Node(f"worker-{n}", Role.WORKER, conditions=conditions) for n in ready)
    monkeypatch.setattr(workers, "kube_report", lambda facts: KubeReport(nodes=nodes))
    site.cluster(masters=0)
    hosts = [site.node(f"worker-{n}", f"192.0.2.{30 + n}") for n in range(3)]

    seen = site.diagnose()

    assert {each.host for each in seen.snapshot.inspections} == {"bootstrap", *chosen}
    [left] = [c for c in seen.diagnosis.checks if c.id == "inspection" and "worker" in c.host]
    assert left.host not in chosen and "Only 2 workers" in left.detail
    assert [host.logins for host in hosts] == [1, 1, 1]
