"""Settings of the install config that change what is expected of a cluster."""

import pytest

from bootmedic.core.model.progress import Outcome, Phase, Progress
from bootmedic.core.routing.endpoints import API, INGRESS, endpoints_of
from tests.support import install_dirs as d

DONE = Progress(Phase.DONE, Outcome.COMPLETE)
ARBITER = {"controlPlane": {"replicas": 2}, "arbiter": {"replicas": 1}}


def expected(cluster, progress):
    return [endpoint.name for endpoint in endpoints_of(cluster, progress) if not endpoint.excuse]


@pytest.mark.parametrize(
    ("publish", "strategy", "public"),
    [
        ("External", {}, [API, INGRESS]),
        ("Internal", {}, []),
        ("Mixed", {"apiserver": "Internal", "ingress": "External"}, [INGRESS]),
        ("Mixed", {"apiserver": "External", "ingress": "Internal"}, [API]),
    ],
)
def test_only_what_is_published_has_to_answer(opened, publish, strategy, public):
    files = d.base("azure", publish=publish, operatorPublishingStrategy=strategy)
    cluster = opened(files | {d.machine_file("bootstrap"): {}}).cluster
    assert (expected(cluster, DONE), cluster.internal) == (public, API not in public)


@pytest.mark.parametrize(("setting", "meanwhile"), [("Enabled", []), ("Disabled", [API])])
def test_the_users_own_dns_is_needed_only_after_the_install(opened, setting, meanwhile):
    files = d.base("gcp", {"userProvisionedDNS": setting})
    cluster = opened(files | {d.machine_file("bootstrap"): {}}).cluster
    assert expected(cluster, Progress(Phase.API, Outcome.FAILED)) == meanwhile
    assert expected(cluster, DONE) == [API, INGRESS]


def test_an_arbiter_is_of_the_control_plane(opened):
    roles = ("arbiter", None, None, None)
    hosts = [d.declared(None, f"192.0.2.2{n}", role) for n, role in enumerate(roles)]
    files = {
        "install-config.yaml": d.config("none", **ARBITER),
        "agent-config.yaml": {"hosts": hosts},
    }
    assert {host.name: host.role for host in opened(files).hosts} == {
        "arbiter-0": "master",
        "master-0": "master",
        "master-1": "master",
        "worker-0": "worker",
    }
