"""Objects that a bundle or a must-gather recorded."""

import io
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.collectors import kube_report
from bootmedic.core.collectors.operators import status_log
from bootmedic.core.kube.dumps import latest, read_dumps
from bootmedic.core.model.codec import decode, encode
from bootmedic.core.model.kube import KubeReport, Part
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.practice import objects
from tests.support import csrs
from tests.support.cluster_files import REGISTRY_TOKEN, ClusterFiles
from tests.support.collecting import ask_api, cluster_nodes, take_resource

THEN = datetime(2026, 1, 2, 4, tzinfo=UTC)
NODES = [objects.node(f"w{n}", "worker", f"192.0.2.{30 + n}", THEN) for n in range(2)]
GATHERED = "must-gather/cluster-scoped-resources"


def opened(path, **options):
    return closing(open_case(str(path), Options(**options), Environment.real()))


@pytest.fixture
def recorded(tmp_path):
    ClusterFiles(tmp_path / "demo", "")
    with opened(tmp_path / "demo", offline=True) as case:
        yield case


def take(case, name, content):
    if isinstance(content, list):
        content = {"apiVersion": "v1", "items": content, "kind": "List"}
    if isinstance(content, dict):
        content = (json.dumps if name.endswith("json") else yaml.safe_dump)(content).encode()
    take_resource(case, name, content)
    return case.snapshot().kube


def test_a_bundle_and_a_must_gather_give_the_same_report(recorded):
    csr, operator = csrs.csr("csr-a", "w2", THEN), objects.operator("dns", THEN, "Down", "no")
    version = objects.cluster_version("4.18.5", THEN, completed=True)
    files = {"nodes": NODES, "csr": [csr], "clusteroperators": [operator], "cv": [version]}
    for name, items in files.items():
        bundle = take(recorded, f"bundle/resources/{name}.json", items)
    for name in files:
        take(recorded, f"bundle/resources/{name}.json", b"")
    for one in (*NODES, csr, operator, version):
        name = f"{GATHERED}/{one['kind'].lower()}s/{one['metadata']['name']}.yaml"
        gathered = take(recorded, name, one)
    for report in (bundle, gathered):
        assert [len(report.nodes), len(report.csrs), report.installed] == [2, 1, True]
        assert [(origin.whole, origin.seen_at) for origin in report.origins] == [(True, THEN)] * 4
        assert decode(KubeReport, encode(report)) == report
    assert (bundle.nodes, bundle.csrs) == (gathered.nodes, gathered.csrs)
    assert (
        status_log(recorded.snapshot().kube)
        == b"Cluster operator dns Degraded is True with Down: no\n"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("resources/nodes.json", b""),
        ("resources/pods.json", b'{"items": [{"kind": "Pod", "cut short'),
        ("config.openshift.io/nodes.yaml", [NODES[0] | {"apiVersion": "config.openshift.io/v1"}]),
    ],
)
def test_empty_files_and_other_kinds_say_nothing(recorded, name, content):
    assert take(recorded, name, content) is None


def test_an_empty_list_is_an_answer(recorded):
    assert take(recorded, "resources/nodes.json", []).origin(Part.NODES).whole


def test_a_loose_file_is_known_by_its_content(recorded):
    text = json.dumps(NODES[0]).encode("utf-16")
    report = take(recorded, "saved.json", text)
    assert (len(report.nodes), report.origin(Part.NODES).whole) == (1, False)


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_list_that_was_cut_short_is_not_believed(recorded, dump):
    text = dump({"apiVersion": "v1", "items": NODES, "kind": "List"}).encode()
    report = take(recorded, "resources/nodes.txt", text[: len(text) * 2 // 3])
    assert (report.nodes, report.origins) == ((), ())
    assert report.unread[0].source == "resources/nodes.txt"


def test_one_damaged_file_makes_its_folder_incomplete(recorded):
    take(recorded, f"{GATHERED}/core/nodes/w0.yaml", NODES[0])
    report = take(recorded, f"{GATHERED}/core/nodes/w1.yaml", b"a: [")
    assert (len(report.nodes), report.origin(Part.NODES).whole) == (1, False)


def test_the_latest_bundle_of_this_attempt_counts(recorded):
    def bundle(name, hours):
        node = objects.node(name, "worker", "192.0.2.40", THEN + timedelta(hours=hours))
        return [n.name for n in take(recorded, f"{name}/resources/nodes.json", [node]).nodes]

    assert bundle("earlier-attempt", -24) == []
    assert bundle("second", 2) == bundle("first", 1) == ["second"]


def test_many_files_are_put_together_once(recorded, monkeypatch):
    calls = []
    monkeypatch.setattr(kube_report, "latest", lambda *given: calls.append(1) or latest(*given))
    for node in NODES:
        file = LogFile(f"nodes/{node['metadata']['name']}.json", "node", LogKind.RESOURCE)
        take_resource(recorded, file.id, json.dumps(node).encode())
    assert (len(recorded.snapshot().kube.nodes), recorded.snapshot().kube.unread, calls) == (
        2,
        (),
        [1],
    )


def test_messages_are_redacted(recorded):
    take(recorded, "co.json", [objects.operator("dns", THEN, "Down", f"sent {REGISTRY_TOKEN}")])
    assert status_log(recorded.snapshot().kube).endswith(b"sent [redacted]\n")


def test_a_bundles_addresses_are_never_dialled(recorded, tmp_path):
    take(recorded, "resources/nodes.json", NODES)
    assert len(cluster_nodes(recorded, dials=False)) == 2
    with opened(tmp_path / "demo") as live:
        assert ask_api(live) is None  # there is no kubeconfig
        take(live, "resources/nodes.json", NODES)
        live.plan()
        assert not {"w0", "w1"} & live.snapshot().rows.keys()
    recorded.plan()
    assert {"w0", "w1"} <= recorded.snapshot().rows.keys()


FIELDS = ("name", "conditions", "type", "status", "addresses", "address", "request", "history")
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=8,
)


@given(st.sampled_from(["Node", "ClusterOperator", "CertificateSigningRequest"]), JUNK, JUNK)
def test_objects_of_any_shape_are_read(kind, spec, status):
    item = {"kind": kind, "metadata": {"name": "a"}, "spec": spec, "status": status}
    file = LogFile("a.json", "a", LogKind.RESOURCE)
    (dump,) = read_dumps(file, io.BytesIO(json.dumps(item).encode()))
    assert dump.damage is None
