"""The practice cluster's API, through a case."""

import io
import json
from contextlib import closing
from dataclasses import replace

import pytest

from bootmedic.core.case.case import Case
from bootmedic.core.case.kube import CaseKube
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.kube_findings import RULES
from bootmedic.core.kube import errors, paths
from bootmedic.core.model.kube import ACCESSED, CsrState
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.practice import objects
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named


@pytest.fixture
def cluster():
    with closing(PracticeCluster(scenario_named("marked-node"))) as started:
        yield started


@pytest.fixture
def case(cluster):
    with closing(Case.open(str(cluster.path), Options(), cluster.environment)) as opened:
        yield opened


def findings(case, kube):
    kube.ask(CancelToken())
    snapshot = replace(case.snapshot(), kube=kube.report)
    return [(finding.id, finding.hosts) for rule in RULES for finding in rule(snapshot)]


def test_the_marked_node_is_found_and_can_be_cleared(case):
    kube, hosts = CaseKube(case), case.snapshot().hosts
    assert findings(case, kube) == [("node-marked-accessed", ("master-1",))]
    assert kube.with_nodes(hosts) == hosts
    with kube.client(CancelToken()) as client:
        path = f"{paths.NODES}/ip-192-0-2-21"
        client.patch(path, {"metadata": {"annotations": {ACCESSED: None}}})
        with pytest.raises(errors.Conflict):
            client.patch(path, {"metadata": {"resourceVersion": "1"}})
    assert findings(case, kube) == []


def test_an_old_release_approves_through_v1beta1(cluster, case):
    world, kube, changed = cluster.world, CaseKube(case), []
    world.api.add(objects.csr("csr-a", "worker-0", world.began))
    world.api.reactions.append(changed.append)
    approved = {"status": {"conditions": [{"type": "Approved"}]}}
    states = []
    with kube.client(CancelToken()) as client:
        path = f"{client.served(*paths.CSRS)}/csr-a"
        for end in ("", "/approval"):
            client.patch(path + end, approved)
            kube.ask(CancelToken())
            states.append(kube.report.csrs[0].state)
    assert ("v1beta1" in path, len(changed)) == (True, 2)
    assert states == [CsrState.PENDING, CsrState.APPROVED]


def test_a_live_answer_outranks_a_bundle_even_before_the_crd_exists(cluster, case):
    del cluster.world.api.objects["clusteroperators"]
    kube = CaseKube(case)
    dump = json.dumps(objects.operator("dns", case.environment.now(), "Down")).encode()
    kube.take_resource(LogFile("co.json", "co", LogKind.RESOURCE), io.BytesIO(dump))
    assert kube.status_log()
    case.changed.clear()
    kube.ask(CancelToken())
    assert (kube.status_log(), kube.report.unread, case.changed.is_set()) == (b"", (), True)


def test_offline_nothing_is_asked(cluster):
    options = Options(offline=True)
    with closing(Case.open(str(cluster.path), options, cluster.environment)) as case:
        kube = CaseKube(case)
        kube.ask(CancelToken())
        assert kube.report is None
        with pytest.raises(errors.KubeError, match="not connected"), kube.client(CancelToken()):
            pass


def test_an_api_that_connects_but_never_answers_is_given_up(cluster):
    with closing(Case.open(str(cluster.path), Options(timeout=0.5), cluster.environment)) as case:
        kube = CaseKube(case)
        with cluster.world.api._lock:  # as when etcd hangs
            kube.ask(CancelToken())
    assert [(gap.part, gap.unreachable) for gap in kube.report.unread] == [(None, True)]
