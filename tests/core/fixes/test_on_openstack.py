"""Real hosts in the lab, and real Keystone, Nova and Neutron.

These are slow, so a fix is killed only where the cloud matters: between a change and its record.
"""

import ipaddress
from contextlib import closing

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Refusal
from bootmedic.core.fixes.errors import NothingToDo, PlanOutdated
from bootmedic.core.model.fix import RunState
from bootmedic.core.platforms.api.protocol import NotOurs
from tests.core.fixes.scene import (
    Scene,
    apply,
    as_version_1,
    finding,
    ids,
    not_planned,
    refused,
    survives_every_kill,
    undo,
    without_waiting,
)
from tests.core.fixes.sshd_scene import ReplacedSshd
from tests.lab.network import LAPTOP
from tests.lab.openstack.asking import open_cloud
from tests.lab.openstack.project import TAG, Project
from tests.support.waiting import wait_until

FLOATING, MINE = "203.0.113.10", f"{LAPTOP}/32"
API, INGRESS = "203.0.113.20", "203.0.113.21"
MISDIALLED = "failed to create SSH client: dial tcp 192.0.2.10:22: connect: connection timed out"


def bootstrap(site, openstack, *addresses, ssh_from="0.0.0.0/0", **config):
    """Only Neutron knows of a floating IP."""
    site.describe(platform="openstack", **config).machine("bootstrap", "192.0.2.10")
    site.bootstrap = site.host("bootstrap", *addresses, "192.0.2.10")
    openstack.install(masters=0, ssh_from=ssh_from, floating_ip=FLOATING)
    return without_waiting(site)


def refuses_a_reader(scene, openstack, policy):
    openstack.write_clouds_yaml(scene.site.home, openstack.add_user("reader"))
    refused(scene, scene.ready(), f"the member role in the project (policy {policy})")
    openstack.write_clouds_yaml(scene.site.home)


class ClosedGroup(Scene):
    fix = "allow-ssh"
    options = (("source_ip", LAPTOP),)

    def __init__(self, site, openstack):
        super().__init__(bootstrap(site, openstack, FLOATING, ssh_from="192.0.2.0/24"))
        self.openstack = openstack

    def rules(self):
        group = self.openstack.group.id
        rules = self.openstack.api.network.security_group_rules(security_group_id=group)
        return {r.remote_ip_prefix: r.description for r in rules if r.port_range_min == 22}

    def made(self):
        return len(self.rules()) - 1

    def react(self):
        closed = "tcp dport 22 reject with icmpx admin-prohibited"
        self.site.bootstrap.filter("meta l4proto udp accept" if MINE in self.rules() else closed)

    spoil = react


class Reboot(ReplacedSshd):
    fix = "reboot-host"

    def __init__(self, site, openstack):
        super().__init__(bootstrap(site, openstack, FLOATING, version="4.22.0"))
        self.compute, self.server = openstack.api.compute, openstack.servers["bootstrap"]

    def orders(self):
        return sum(each.action == "reboot" for each in self.compute.server_actions(self.server))

    def react(self):
        self.compute.wait_for_server(self.compute.get_server(self.server), interval=0.1)
        super().react()


class NoFloatingIp(Scene):
    fix = "attach-floating-ip"

    def __init__(self, site, openstack):
        super().__init__(bootstrap(site, openstack, FLOATING))
        self.openstack = openstack
        self.neutron = openstack.api.network
        self.neutron.delete_ip(openstack.floating_ips["bootstrap"])
        site.files.log("error", MISDIALLED)

    def held(self):
        return list(self.neutron.ips())

    def made(self):
        return len(self.held())

    def react(self):
        """Neutron chooses the address, and has no agent to carry packets there."""
        for ip in self.held():
            address, laptop = ip.floating_ip_address, self.site.lab.laptop
            if not ipaddress.ip_address(address).is_loopback:
                self.site.bootstrap.namespace.sh(f"ip addr replace {address}/24 dev public")
            elif address not in laptop.sh("ss -Hltn"):
                listen = f"TCP-LISTEN:22,bind={address},fork,reuseaddr"
                laptop.spawn("socat", listen, f"TCP:{FLOATING}:22", log=self.site.bootstrap.log)
                wait_until(lambda a=address, laptop=laptop: a in laptop.sh("ss -Hltn"))


class Leaked(Scene):
    """Beside it are all the addresses that must never go."""

    fix = "release-floating-ip"
    undoable = False

    def __init__(self, site, openstack):
        super().__init__(site)
        self.openstack = openstack
        site.describe(platform="openstack")
        state = site.path / ".openshift_install_state.json"
        users = f'"apiFloatingIP": "{API}", "ingressFloatingIP": "{INGRESS}", "region"'
        state.write_text(state.read_text().replace('"region"', users))
        openstack.add_network()
        openstack.add_router()
        openstack.add_port("in-use")
        self.spared = {
            openstack.add_floating_ip("api", API).id,
            openstack.add_floating_ip("ingress", INGRESS).id,
            openstack.add_floating_ip("in-use").id,
            openstack.add_floating_ip("a colleague's", own=False).id,
        }
        self.leaked = None

    def held(self):
        return {ip.id for ip in self.openstack.api.network.ips()}

    def spoil(self):
        if self.held() == self.spared:
            self.leaked = self.openstack.add_floating_ip("bootstrap")

    def made(self):
        held = self.held()
        assert held >= self.spared
        return int(self.leaked.id not in held)


def test_allow_ssh(site, openstack):
    scene = ClosedGroup(site, openstack)
    refuses_a_reader(scene, openstack, "create_security_group_rule")
    case = scene.ready()
    assert finding(case, "security-group-closed").fixes == ("allow-ssh",)

    run = scene.apply(case)

    assert run.state is RunState.VERIFIED and "logged in" in run.detail
    assert scene.rules() == {"192.0.2.0/24": "", MINE: f"bootmedic {run.id}"}
    assert run.plan.changes[0].command.startswith("openstack security group rule create")
    changes, group = open_cloud().firewall, openstack.group.id
    assert not changes.admit(group, MINE, 22, "bootmedic other", CancelToken())
    assert changes.admit(group, "2001:db8:1::7/128", 22, "bootmedic other", CancelToken())
    assert undo(case, run).state is RunState.UNDONE
    assert set(scene.rules()) == {"192.0.2.0/24", "2001:db8:1::7/128"}
    changes.withdraw(group, "bootmedic other", CancelToken())
    foreign = openstack.api.network.create_security_group(name="theirs")
    with pytest.raises(NotOurs):
        changes.admit(foreign.id, MINE, 22, "bootmedic other", CancelToken())

    survives_every_kill(scene, only_unrecorded=True)


def test_reboot_host(site, openstack):
    scene = Reboot(site, openstack)
    refuses_a_reader(scene, openstack, "os_compute_api:servers:reboot")
    with pytest.raises(NotOurs):
        open_cloud(infra_id="other-abcde").power.reboot(scene.server.id, CancelToken())

    survives_every_kill(scene, only_unrecorded=True)


def test_attach_and_then_use_a_floating_ip(site, openstack):
    scene = NoFloatingIp(site, openstack)
    refuses_a_reader(scene, openstack, "create_floatingip")
    case = scene.ready()
    assert finding(case, "installer-used-private-address").fixes == ("attach-floating-ip",)

    run = scene.apply(case)

    (ip,) = scene.held()
    assert run.state is RunState.VERIFIED and run.is_open, run.detail
    assert (ip.description, ip.tags) == (f"bootmedic {run.id}", [TAG])
    assert ip.port_id == openstack.ports["bootstrap"].id
    gather = f"gather bootstrap --dir {site.path} --bootstrap {ip.floating_ip_address}"
    assert scene.open().fixes.history.runs[-1].plan.afterwards[-1].command.endswith(gather)
    not_planned(case, scene.request(), NothingToDo)
    use = scene.apply(case, fix="use-floating-ip")
    assert use.state is RunState.VERIFIED and use.plan.instructions[0].command.endswith(gather)

    theirs = openstack.add_floating_ip("spare", own=False)
    assert undo(case, run).state is RunState.UNDONE
    assert [ip.id for ip in scene.held()] == [theirs.id]
    scene.neutron.delete_ip(theirs)

    survives_every_kill(scene, only_unrecorded=True)


def test_release_floating_ip(site, openstack):
    scene = Leaked(site, openstack)
    refuses_a_reader(scene, openstack, "delete_floatingip")
    case, neutron = scene.ready(), openstack.api.network
    plan = case.fixes.plan(scene.request())
    assert [change.resource for change in plan.changes] == [scene.leaked.id]

    neutron.update_ip(scene.leaked, port_id=openstack.add_port("newcomer").id)
    with pytest.raises(PlanOutdated):
        apply(case, scene.request(), plan)
    changes = open_cloud(api_floating_ip=API, ingress_floating_ip=INGRESS).floating_ips
    for spared in (*scene.spared, scene.leaked.id):
        with pytest.raises(Refusal):
            changes.release(spared, CancelToken())
    neutron.update_ip(scene.leaked, port_id=None)

    assert (apply(case, scene.request(), plan).state, scene.made()) == (RunState.VERIFIED, 1)
    assert "floating-ip-leaked" not in ids(case)
    not_planned(case, scene.request(), NothingToDo)

    survives_every_kill(scene, only_unrecorded=True)


@pytest.mark.timeout(400)
@pytest.mark.parametrize("old", [False, True], ids=["version 2", "version 1"])
@pytest.mark.parametrize("fault", [ClosedGroup, NoFloatingIp])
def test_undo_tells_a_project_from_its_namesake(site, openstack, openstack_servers, fault, old):
    scene = fault(site, openstack)
    case = scene.ready()
    run = scene.apply(case)
    if old:
        as_version_1(case)
    identity, renamed = openstack.admin.identity, f"{openstack.name}-renamed"

    with closing(Project(openstack_servers)) as other:
        identity.update_project(openstack.id, name=renamed)
        identity.update_project(other.id, name=openstack.name)
        other.write_clouds_yaml(site.home, other.auth | {"project_name": openstack.name})
        case = scene.open()
        run = undo(case, run)

    assert case.snapshot().cloud_facts.account == run.plan.account
    assert run.is_open and scene.made() == 1
    assert ("does not find" if old else f"its project id is {other.id}") in run.detail
    openstack.write_clouds_yaml(site.home, openstack.auth | {"project_name": renamed})
    assert (undo(scene.open(), run).state, scene.made()) == (RunState.UNDONE, 0)
