"""The cluster's identity, from its own objects."""

import gzip
import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import yaml

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.cluster_identity import described
from bootmedic.core.kube.objects import records_of
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.codec import decode, encode
from bootmedic.core.model.kube import Infrastructure, KubeReport, Operator, Part
from bootmedic.core.platforms.registry import cluster_summary
from bootmedic.core.practice import objects
from bootmedic.core.sources.data import Data
from tests.support.program import bootmedic

UNKNOWN = Cluster(DirectoryKind.LOG_ONLY)
INFRASTRUCTURE = {
    "apiVersion": "config.openshift.io/v1",
    "kind": "Infrastructure",
    "metadata": {"name": "cluster"},
    "status": {
        "apiServerURL": "https://api.demo.example.com:6443",
        "controlPlaneTopology": "SingleReplica",
        "infrastructureName": "demo-x7k2p",
        "platformStatus": {"type": "AWS", "aws": {"region": "eu-west-1"}},
    },
}
LISTED = {"apiVersion": "v1", "items": [INFRASTRUCTURE], "kind": "InfrastructureList"}
CONFIG = "cluster-scoped-resources/config.openshift.io"
REPORT = KubeReport(
    version=Operator("version", release="4.18.5", cluster_id="0a-1b"),
    infrastructure=Infrastructure(
        "cluster", "aws", "demo-x7k2p", "demo.example.com", "eu-west-1", "SingleReplica"
    ),
)


def at(hour):
    return datetime(2026, 1, 2, hour, tzinfo=UTC)


def checked(folder, files):
    for name, content in (files | {"gather.log": "Gathering"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text((json.dumps if ".json" in name else yaml.safe_dump)(content))
    with closing(open_case(str(folder), Options(offline=True), Environment.real())) as case:
        return case.check(CancelToken()).snapshot


@pytest.mark.parametrize(
    "files",
    [
        {f"{CONFIG}/infrastructures/cluster.yaml": INFRASTRUCTURE},
        {f"{CONFIG}/infrastructures.yaml": LISTED},
        {"resources/infrastructure.json": LISTED},
    ],
)
def test_the_infrastructure_is_read_in_each_form(tmp_path, files):
    report = checked(tmp_path, files).kube
    assert report.infrastructure == REPORT.infrastructure
    assert decode(KubeReport, encode(report)) == report


def test_a_must_gathers_nodes_are_its_hosts(tmp_path):
    master = objects.node("ip-192-0-2-20.ec2.internal", "master", "192.0.2.20", at(1))
    master["metadata"]["annotations"] = {"machine.openshift.io/machine": "a/demo-x7k2p-master-0"}
    worker = objects.node("demo-x7k2p-worker-a", "worker", "192.0.2.30", at(1))
    files = {
        f"{CONFIG}/infrastructures.yaml": LISTED,
        "cluster-scoped-resources/core/nodes/a.yaml": master,
        "cluster-scoped-resources/core/nodes/b.yaml": worker,
    }
    hosts = checked(tmp_path, files).hosts
    assert [(h.name, h.role) for h in hosts] == [("master-0", "master"), ("worker-a", "worker")]


def test_an_obfuscated_bundle_hides_what_only_the_objects_name(tmp_path):
    checked(tmp_path / "gathered", {f"{CONFIG}/infrastructures.yaml": LISTED})
    bundle = tmp_path / "out.tar.gz"
    bootmedic("bundle", tmp_path / "gathered", "-o", bundle, "--obfuscate", "--offline")
    assert b"demo-x7k2p" not in gzip.decompress(bundle.read_bytes())


def entry(state, started, completed=None):
    times = {"startedTime": at(started), "completionTime": completed and at(completed)}
    return {"state": state} | {name: time and time.isoformat() for name, time in times.items()}


@pytest.mark.parametrize(
    ("history", "available", "expected"),
    [
        ([entry("Partial", 1)], "False", (False, at(1), None)),
        ([entry("Partial", 3), entry("Partial", 1, 3)], "False", (False, at(1), None)),
        ([entry("Completed", 5, 6), entry("Completed", 1, 2)], "True", (True, at(1), at(2))),
        ([entry("Completed", 3, 4), entry("Partial", 1, 3)], "False", (True, at(3), at(4))),
        ([], "True", (True, at(0), at(9))),
    ],
)
def test_the_cluster_version_dates_the_install(history, available, expected):
    item = objects.cluster_version("4.18.5", at(0))
    item["status"] = {
        "desired": {"version": "4.18.6"},
        "history": history,
        "conditions": [objects.condition("Available", available, at(9))],
    }
    (version,) = records_of(Part.VERSION, [Data(item)])
    assert (version.completed, version.started_at, version.completed_at) == expected
    assert version.release == "4.18.6"


def test_the_objects_describe_an_unknown_cluster():
    cluster = described(UNKNOWN, REPORT)
    assert (cluster.name, cluster.infra_id, cluster.uuid) == ("demo", "demo-x7k2p", "0a-1b")
    assert (cluster.domain, cluster.region, cluster.masters) == ("demo.example.com", "eu-west-1", 1)
    assert cluster_summary(cluster) == "AWS · 4.18.5"


def test_what_the_files_say_stands():
    known = Cluster(DirectoryKind.AGENT, "a", "demo-x7k2p", "a.example.com", "none", "r")
    known = replace(known, version="4.17.1", masters=3, uuid="0a-1b")
    assert described(known, REPORT) == known
    assert described(replace(known, release_overridden=True), REPORT).release == (4, 18)
    assert described(UNKNOWN, None) == described(UNKNOWN, KubeReport()) == UNKNOWN


@pytest.mark.parametrize("own", [{"infra_id": "demo-other"}, {"uuid": "2c-3d"}])
def test_another_clusters_objects_say_nothing(own):
    assert described(replace(UNKNOWN, **own), REPORT) == replace(UNKNOWN, **own)
