import logging
import re
import threading

import pytest

from bootmedic.core.model.cloud import Binding, Power
from bootmedic.core.model.host import Role
from bootmedic.core.platforms.api.protocol import Hints
from tests.lab.openstack.asking import INFRA, survey
from tests.lab.openstack.project import TAG

OTHERS = "openshiftClusterID=other-a1b2c"


def test_calls_grow_with_pages_and_not_with_hosts(cloud):
    def calls():
        cloud.requests.clear()
        facts = survey()
        assert len(facts.machines) == len(cloud.items["servers"]) and not facts.gaps
        assert all(machine.bindings for machine in facts.machines) and cloud.count("auth") == 1
        return len(cloud.requests)

    cloud.add_workers(range(4))
    few = calls()
    cloud.add_workers(range(4, 300))
    assert calls() == few
    cloud.page_size = 100
    assert calls() == few + 4


def test_the_log_names_each_call_and_no_id(cloud, caplog):
    caplog.set_level(logging.DEBUG, "bootmedic")
    survey()
    calls = [line for line in caplog.messages if line.startswith("OpenStack ")]
    assert len(calls) == len(cloud.requests) and "/auth/tokens: HTTP 201" in " ".join(calls)
    assert not re.search("[0-9a-f]{12}|[?]", " ".join(calls))


def test_ports_of_another_project_are_asked_for_in_short_urls(cloud):
    for n in range(300):
        _, port = cloud.add_server(f"{n:036}", addresses={"net": []})
        port["project_id"] = "networking"
    facts = survey()
    assert all(machine.bindings for machine in facts.machines) and not facts.gaps
    assert max(len(target) for _, target in cloud.requests) < 4096 and cloud.count("ports") < 8


def test_the_lists_are_read_side_by_side(cloud):
    names = ("servers", "floatingips", "security-groups", "routers", "limits", "quotas")
    together = threading.Barrier(len(names), timeout=15)
    cloud.script = dict.fromkeys(names, lambda: together.wait() and None)
    assert not survey().gaps and not together.broken


def test_machines_are_told_before_the_rest_has_answered(cloud):
    cloud.add_server(f"{INFRA}-bootstrap", floating="203.0.113.10")
    told, early = threading.Event(), []
    for name in ("security-groups", "routers", "networks", "limits"):
        cloud.script[name] = lambda: None if told.wait(15) else (500, {})
    facts = survey(found=lambda so_far: (early.append(so_far), told.set()))
    assert [so_far.machines for so_far in early] == [facts.machines] and not facts.gaps
    assert facts.machines[0].addresses == {"192.0.2.10", "203.0.113.10"}


def test_whose_a_server_is(cloud):
    cloud.add_server("by-tag")
    cloud.add_server("by-metadata", tags=[], metadata={"openshiftClusterID": INFRA})
    cloud.add_server(f"{INFRA}-master-0", tags=[])
    cloud.add_server("by-id", tags=[])
    cloud.add_server("my-bootstrap", floating="203.0.113.1", tags=[])
    cloud.add_server(f"{INFRA}2-master-0", tags=[])
    cloud.add_server(f"old-{INFRA}-master-0", tags=[])
    cloud.add_server(f"{INFRA}-abcde-master-0", tags=[f"{TAG}-abcde"])
    cloud.add_server("took-over-the-address", floating="203.0.113.2", tags=[OTHERS])
    facts = survey(hints=Hints(("by-id",), ("203.0.113.1", "203.0.113.2")))
    assert {machine.name: machine.role for machine in facts.machines} == {
        "by-tag": Role.WORKER,
        "by-metadata": Role.WORKER,
        f"{INFRA}-master-0": Role.MASTER,
        "by-id": None,
        "my-bootstrap": Role.BOOTSTRAP,
    }
    assert survey(infra_id=None).machines == ()


def test_a_few_likely_bastions_with_the_best_named_first(cloud):
    cloud.add_workers([0])
    for n, name in enumerate([*(f"app-{n}" for n in range(6)), "my-jump"], 1):
        cloud.add_server(name, f"192.0.2.{n}", f"203.0.113.{n}", tags=[])
    cloud.add_server("bastion-private", tags=[])
    cloud.add_server("bastion-off", floating="203.0.113.20", tags=[], status="SHUTOFF")
    cloud.add_server("bastion-far", floating="203.0.113.21", tags=[])[1]["network_id"] = "far"
    jumps = [machine.name for machine in survey().machines if machine.role is Role.JUMP]
    assert jumps == ["my-jump", "app-0", "app-1", "app-2"]


@pytest.mark.parametrize(
    ("fields", "power"),
    [
        ({"status": "HARD_REBOOT"}, Power.STARTING),
        ({"status": "MIGRATING"}, Power.RUNNING),
        ({"status": "SHELVED_OFFLOADED"}, Power.STOPPED),
        ({"OS-EXT-STS:task_state": "deleting"}, Power.DELETED),
        ({"status": "RESCUE"}, Power.UNKNOWN),
    ],
)
def test_power(cloud, fields, power):
    cloud.add_server("node", **fields)
    assert survey().machines[0].power is power


def test_a_floating_ip_belongs_to_one_of_a_ports_addresses(cloud):
    _, port = cloud.add_server("node", floating="203.0.113.10")
    port["fixed_ips"] += [{"subnet_id": "s", "ip_address": a} for a in ("192.0.2.9", "2001:db8::9")]
    assert survey().machines[0].bindings == [
        Binding("192.0.2.10", "subnet", "203.0.113.10"),
        Binding("192.0.2.9", "s"),
        Binding("2001:db8::9", "s", "2001:db8::9"),
    ]


def test_novas_addresses_count_only_when_neutron_does_not_answer(cloud):
    stale = [{"addr": "192.0.2.10"}, {"addr": "203.0.113.10", "OS-EXT-IPS:type": "floating"}]
    cloud.add_server("node", addresses={"net": stale})
    assert survey().machines[0].addresses == {"192.0.2.10"}
    for name in ("floatingips", "ports"):
        cloud.script[name] = lambda: (403, {})
        assert survey().machines[0].addresses == {"192.0.2.10", "203.0.113.10"}
    assert survey().machines[0].interfaces[0].groups is None


@pytest.mark.parametrize(
    ("fields", "own"),
    [
        ({}, True),
        ({"tags": [], "description": f"{INFRA}-bootstrap-fip"}, True),
        ({"tags": [], "description": f"{INFRA}2-bootstrap-fip"}, False),
        ({"tags": [], "description": f"API {INFRA}"}, False),
        ({"tags": [OTHERS], "description": f"{INFRA}-bootstrap-fip"}, False),
        ({"floating_ip_address": "203.0.113.1"}, False),
        ({"floating_ip_address": "203.0.113.2"}, False),
        ({"port_forwardings": []}, True),
        ({"port_forwardings": [{"external_port": 2222, "internal_port": 22}]}, False),
    ],
)
def test_whose_a_floating_ip_is(cloud, fields, own):
    cloud.add("floatingips", "ip", **{"floating_ip_address": "203.0.113.10", **fields})
    facts = survey(api_floating_ip="203.0.113.1", ingress_floating_ip="203.0.113.2")
    assert facts.floating_ips[0].own is own


@pytest.mark.parametrize(
    ("fields", "blocks"),
    [
        ({"status": "DOWN"}, False),
        ({"status": "ERROR"}, True),
        ({"binding:vif_type": "binding_failed"}, True),
    ],
)
def test_which_states_of_a_port_prove_something(cloud, fields, blocks):
    cloud.add_server("node")[1].update(fields)
    assert bool(survey().machines[0].interfaces[0].fault) is blocks


def test_a_distributed_router_whose_interface_is_switched_off(cloud):
    cloud.add("routers", "router")
    _, port = cloud.add_server("node")
    owner = {"device_id": "router", "device_owner": "network:router_interface_distributed"}
    cloud.items["ports"].append({**port, **owner, "id": "leg", "admin_state_up": False})
    [router] = survey().routers
    assert (router.subnets, router.external_network) == (("subnet",), None)
    assert router.fault == "its interface leg is administratively down"


def test_a_provider_network_needs_no_router(cloud):
    cloud.add_server("node")
    cloud.items["networks"][0].update({"project_id": "admin", "router:external": True})
    facts = survey()
    assert facts.subnets[0].external and facts.routers == () and not facts.gaps


def test_a_group_that_cannot_be_seen_is_a_gap(cloud):
    cloud.add_server("node")[1]["security_groups"] += ["shared", "hidden"]
    cloud.add("security-groups", "shared", project_id="other", security_group_rules=[])
    facts = survey()
    assert [group.id for group in facts.groups] == ["group", "shared"]
    assert [gap.why for gap in facts.gaps] == ["The rules of hidden are hidden from this account."]


def test_unlimited_quotas_are_left_out(cloud):
    limits = {"maxTotalCores": -1, "totalCoresUsed": 9}
    ports = {"limit": 10, "used": 8, "reserved": 2}
    cloud.script["limits"] = lambda: (200, {"limits": {"absolute": limits}})
    cloud.script["quotas"] = lambda: (200, {"quota": {"port": ports, "router": {"limit": -1}}})
    assert [(q.name, q.used, q.limit) for q in survey().quotas] == [("ports", 10, 10)]
