"""A network without a router is blamed only if it cannot be a provider network."""

from dataclasses import replace

import pytest

from bootmedic.core.model.finding import Evidence
from tests.lab.openstack.asking import INFRA, survey
from tests.support.cloud_snapshots import FAILED, seen_with

USERS = {"tags": [f"{INFRA}-primaryClusterNetwork"]}
UNDECIDED = "cloud-path-undecided"
BLAME = {"router-not-connected", "floating-ip-missing", "installer-used-private-address"}
DIALLED = Evidence("log", "failed to create SSH client: dial tcp 192.0.2.10:22: i/o timeout")


def seen(cloud, network, router=None, source_ip="198.51.100.7", admits="0.0.0.0/0"):
    """The bootstrap host has no floating IP, and times out."""
    _, port = cloud.add_server(f"{INFRA}-bootstrap")
    cloud.items["networks"][0].update(network)
    rule = {"id": "r", "direction": "ingress", "ethertype": "IPv4", "remote_ip_prefix": admits}
    cloud.items["security-groups"][0]["security_group_rules"] = [rule]
    if router is not None:
        cloud.add("routers", "router", **router)
        owner = {"device_id": "router", "device_owner": "network:router_interface"}
        cloud.items["ports"].append({**port, **owner, "id": "leg"})
    progress = replace(FAILED, gather_failure=DIALLED)
    return seen_with(survey(), progress=progress, source_ip=source_ip)


@pytest.mark.parametrize(
    ("network", "router"),
    [
        (USERS, None),
        (USERS | {"provider:network_type": "vlan"}, None),
        (USERS | {"project_id": "admin"}, None),
        (USERS, {"external_gateway_info": None}),
    ],
    ids=["as a member sees it", "as an administrator does", "shared", "a router for metadata"],
)
def test_what_may_be_a_provider_network_is_undecided(cloud, network, router):
    found = seen(cloud, network, router)

    assert not BLAME & set(found.ids) and found.causes == ["ssh-timeout"]
    assert any("provider network" in line.text for line in found.finding(UNDECIDED).evidence)


def test_this_computer_may_itself_be_on_such_a_network(cloud):
    found = seen(cloud, USERS, source_ip=None, admits="192.0.2.0/24")

    assert "security-group-closed" not in found.ids and UNDECIDED in found.ids


def test_a_network_marked_external_needs_no_floating_ip(cloud):
    assert not BLAME & set(seen(cloud, USERS | {"router:external": True}).ids)


@pytest.mark.parametrize(
    ("network", "router", "cause"),
    [
        ({}, None, "router-not-connected"),
        (USERS | {"provider:network_type": "geneve"}, None, "router-not-connected"),
        (USERS, {"external_gateway_info": {"network_id": "outside"}}, "floating-ip-missing"),
    ],
    ids=["the installer made it", "an overlay", "routed"],
)
def test_a_network_that_is_surely_virtual_is_still_blamed(cloud, network, router, cause):
    found = seen(cloud, network, router)

    assert cause in found.causes and "installer-used-private-address" in found.ids
