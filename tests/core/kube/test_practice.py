"""The practice cluster's API, through a case."""

import json
from contextlib import closing

import pytest

from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.collectors.operators import status_log
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.kube_findings import RULES
from bootmedic.core.kube import errors, paths
from bootmedic.core.model.kube import ACCESSED, CsrState
from bootmedic.core.practice import objects
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named
from tests.support import csrs
from tests.support.collecting import ask_api, cluster_nodes, take_resource

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster():
    with closing(PracticeCluster(scenario_named("marked-node"))) as started:
        yield started


@pytest.fixture
def case(cluster):
    with closing(open_case(str(cluster.path), Options(), cluster.environment)) as opened:
        yield opened


def findings(case):
    ask_api(case)
    snapshot = case.snapshot()
    return [(finding.id, finding.hosts) for rule in RULES for finding in rule(snapshot)]


@pytest.mark.quick
def test_the_marked_node_is_found_and_can_be_cleared(case):
    hosts = case.snapshot().hosts
    assert findings(case) == [("node-marked-accessed", ("master-1",))]
    assert cluster_nodes(case, hosts) == hosts
    with case.api.client(CancelToken()) as client:
        path = f"{paths.NODES}/ip-192-0-2-21"
        client.patch(path, {"metadata": {"annotations": {ACCESSED: None}}})
        with pytest.raises(errors.Conflict):
            client.patch(path, {"metadata": {"resourceVersion": "1"}})
    assert findings(case) == []


def test_an_old_release_approves_through_v1beta1(cluster, case):
    world, changed = cluster.world, []
    world.api.add(csrs.csr("csr-a", "worker-0", world.began))
    world.api.reactions.append(changed.append)
    approved = {"status": {"conditions": [{"type": "Approved"}]}}
    states = []
    with case.api.client(CancelToken()) as client:
        path = f"{client.served(*paths.CSRS)}/csr-a"
        for end in ("", "/approval"):
            client.patch(path + end, approved)
            ask_api(case)
            states.append(case.snapshot().kube.csrs[0].state)
    assert ("v1beta1" in path, len(changed)) == (True, 2)
    assert states == [CsrState.PENDING, CsrState.APPROVED]


def test_a_live_answer_outranks_a_bundle_even_before_the_crd_exists(cluster, case):
    del cluster.world.api.objects["clusteroperators"]
    dump = json.dumps(objects.operator("dns", case.environment.now(), "Down")).encode()
    take_resource(case, "co.json", dump)
    assert status_log(case.snapshot().kube)
    case.changed.clear()
    ask_api(case)
    assert (
        status_log(case.snapshot().kube),
        case.snapshot().kube.unread,
        case.changed.is_set(),
    ) == (b"", (), True)


def test_offline_nothing_is_asked(cluster):
    options = Options(offline=True)
    with closing(open_case(str(cluster.path), options, cluster.environment)) as case:
        ask_api(case)
        assert case.snapshot().kube is None
        with pytest.raises(errors.KubeError, match="not connected"), case.api.client(CancelToken()):
            pass


def test_an_api_that_connects_but_never_answers_is_given_up(cluster):
    case = open_case(str(cluster.path), Options(timeout=0.5), cluster.environment)
    with closing(case), cluster.world.api._lock:  # as when etcd hangs
        ask_api(case)
    assert [(gap.part, gap.unreachable) for gap in case.snapshot().kube.unread] == [(None, True)]
