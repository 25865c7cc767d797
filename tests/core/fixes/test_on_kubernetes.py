"""A real kube-apiserver. The tests play its kubelets and operators."""

from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.fixes.accounts import OtherAccount
from bootmedic.core.fixes.errors import NotApplicable, NothingToDo, PlanOutdated
from bootmedic.core.kube.client import Client
from bootmedic.core.model.fix import FixEventKind, Risk, RunState
from bootmedic.core.model.kube import ACCESSED
from bootmedic.core.practice import objects
from bootmedic.core.practice.pki import CertKey
from tests.core.fixes.scene import (
    Scene,
    apply,
    as_version_1,
    finding,
    finish,
    not_planned,
    refused,
    survives_every_kill,
    undo,
)
from tests.lab.kube import API_NAME, KubeServer
from tests.lab.network import Namespace
from tests.support import csrs
from tests.support.collecting import ask_api

NOW = datetime.now(UTC)
NODES, ETCD = "/api/v1/nodes", "/apis/operator.openshift.io/v1/etcds/cluster"
CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
OPERATORS = "/apis/config.openshift.io/v1/clusteroperators"
OVERRIDE = "useUnsupportedUnsafeNonHANonProductionUnstableEtcd"
WORKER = "192.0.2.30"
pytestmark = pytest.mark.timeout(400)


class OnTheApi(Scene):
    options = (("timeout", 6),)

    def __init__(self, site, kube, **config):
        super().__init__(site)
        self.kube = kube
        site.describe(**config)
        kube.write_kubeconfig(site.path)
        self.balancer = site.host("balancer", "203.0.113.250")
        kube.serve_on(self.balancer)
        site.lab.set_dns({API_NAME: ["203.0.113.250"]})

    def look(self, case):
        ask_api(case)

    def only_reading(self):
        rbac, named = "/apis/rbac.authorization.k8s.io/v1", {"metadata": {"name": "onlooker"}}
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
        binding = {
            "subjects": [{"kind": "User", "name": "onlooker"}],
            "roleRef": {"kind": "ClusterRole", "name": "onlooker"},
        }
        with suppress(OSError):  # an earlier test made them
            self.kube.call("POST", f"{rbac}/clusterroles", named | {"rules": rules})
            self.kube.call("POST", f"{rbac}/clusterrolebindings", named | binding)
        onlooker = CertKey.issue("CN=onlooker", self.kube.authority)
        self.kube.write_kubeconfig(self.site.path, admin=onlooker)


class Marked(OnTheApi):
    fix, whole = "clear-accessed-mark", 2
    permission = 'cannot patch resource "nodes"'

    def __init__(self, site, kube):
        super().__init__(site, kube, version="4.4.3")
        for number in range(3):
            made = objects.node(f"master-{number}", "master", f"192.0.2.2{number}", NOW)
            made["metadata"]["annotations"] = {
                "kept": "yes",
                **({ACCESSED: "accessed"} if number else {}),
            }
            kube.add(made)

    def marked(self):
        notes = {
            n["metadata"]["name"]: n["metadata"]["annotations"]
            for n in self.kube.call("GET", NODES)["items"]
        }
        assert all(each["kept"] == "yes" for each in notes.values())
        return [name for name, each in notes.items() if ACCESSED in each]

    def made(self):
        marked = self.marked()
        assert "master-0" not in marked
        return 2 - len(marked)


class OneNode(OnTheApi):
    fix = "allow-single-etcd"
    permission = 'cannot patch resource "etcds"'

    def __init__(self, site, kube):
        super().__init__(site, kube, version="4.4.3", controlPlane={"replicas": 1})
        etcd = objects.etcd(NOW)
        etcd["spec"]["unsupportedConfigOverrides"] = {"theirs": 1}
        kube.add(etcd)

    def made(self):
        overrides = self.kube.call("GET", ETCD)["spec"]["unsupportedConfigOverrides"]
        assert overrides["theirs"] == 1
        return int(overrides.get(OVERRIDE) is True)

    def react(self):
        complaint = () if self.made() else ("Error", "at least three nodes are required")
        self.kube.call("DELETE", OPERATORS)
        self.kube.add(objects.operator("etcd", NOW, *complaint))


class Joining(OnTheApi):
    """A known worker asks to join, and so does a stranger."""

    fix, whole, undoable = "approve-csrs", 2, False
    permission = 'cannot update resource "certificatesigningrequests/approval"'
    serving_at = WORKER

    def __init__(self, site, kube):
        super().__init__(site, kube)
        site.files.machine("master-0", WORKER)

    def spoil(self):
        self.kube.call("DELETE", CSRS)
        self.kube.call("DELETE", NODES)
        self.kube.add(
            csrs.csr("csr-client", "master-0", NOW), csrs.csr("csr-stranger", "intruder", NOW)
        )

    def approved(self):
        requests = self.kube.call("GET", CSRS)["items"]
        return [each["metadata"]["name"] for each in requests if each["status"].get("conditions")]

    def made(self):
        approved = self.approved()
        assert "csr-stranger" not in approved
        return len(approved)

    def react(self):
        if "csr-client" in self.approved() and not self.kube.call("GET", NODES)["items"]:
            self.kube.add(
                objects.node("master-0", "master", WORKER, NOW),
                csrs.csr("csr-serving", "master-0", NOW, serving_at=self.serving_at),
            )


EACH = pytest.mark.parametrize("scene", [Marked, OneNode, Joining])


@EACH
def test_a_kill_between_any_two_steps(site, kube, scene):
    survives_every_kill(scene(site, kube))


@EACH
def test_a_refusal_names_the_permission(site, kube, scene):
    scene = scene(site, kube)
    scene.only_reading()

    refused(scene, scene.ready(), scene.permission)


def test_the_mark_is_explained_cleared_on_one_node_and_put_back(site, kube):
    scene = Marked(site, kube)
    case = scene.ready()
    case.plan()
    assert finding(case, "node-marked-accessed").fixes == ("clear-accessed-mark",)

    run = scene.apply(case, host="master-2")

    assert (run.state, scene.marked()) == (RunState.VERIFIED, ["master-1"])
    assert "never logged in to master-2" in run.plan.notes[0] and "returns" in run.plan.notes[1]
    not_planned(case, scene.request(host="master-2"), NothingToDo)
    assert (undo(case, run).state, scene.made()) == (RunState.UNDONE, 0)
    assert finding(case, "node-marked-accessed").hosts == ("master-1", "master-2")


def test_an_undo_is_not_held_up_by_a_node_that_is_gone(site, kube):
    scene = Marked(site, kube)
    case = scene.ready()
    run = scene.apply(case)
    kube.call("DELETE", f"{NODES}/master-2")

    assert (undo(case, run).state, scene.marked()) == (RunState.UNDONE, ["master-1"])


def test_the_override_waits_for_the_api_and_then_for_its_object(site, kube):
    scene = OneNode(site, kube)
    kube.call("DELETE", ETCD)
    etcd = objects.etcd(NOW)
    etcd["spec"]["unsupportedConfigOverrides"] = {"theirs": 1}
    scene.balancer.filter("tcp dport 6443 reject with tcp reset")
    case = scene.ready()
    plan = case.fixes.plan(scene.request())
    assert plan.risk is Risk.HIGH and "unsupported outside development" in plan.caution
    coming = {
        "Waiting for the API…": lambda: scene.balancer.filter("meta l4proto udp accept"),
        "Waiting for the etcd object…": lambda: kube.add(etcd),
    }

    run = case.fixes.apply(
        scene.request(), plan, lambda text: coming.pop(text, str)(), CancelToken()
    )

    assert (run.state, scene.made(), coming) == (RunState.VERIFIED, 1, {})
    assert finding(case, "etcd-needs-three-nodes").resolved
    assert "wait-for bootstrap-complete" in run.plan.afterwards[0].command
    not_planned(case, scene.request(), NothingToDo)


def test_a_wait_for_an_api_that_never_comes_can_be_given_up(site, kube):
    scene = OneNode(site, kube)
    scene.balancer.filter("tcp dport 6443 reject with tcp reset")
    case, cancel = scene.ready(), CancelToken()
    plan = case.fixes.plan(scene.request())

    with pytest.raises(Cancelled):
        case.fixes.apply(
            scene.request(), plan, lambda text: "API…" in text and cancel.cancel(), cancel
        )

    assert undo(case, case.fixes.history.runs[0]).state is RunState.UNDONE


def test_an_override_that_the_user_set_is_watched_but_never_undone(site, kube):
    scene = OneNode(site, kube)
    kube.call("PATCH", ETCD, {"spec": {"unsupportedConfigOverrides": {OVERRIDE: True}}})
    scene.react = lambda: None
    case = scene.ready()

    run = scene.apply(case, verify_timeout=0)

    assert (run.state, run.changes, run.can_undo) == (
        RunState.UNVERIFIED,
        (FixEventKind.FOUND,),
        False,
    )
    OneNode.react(scene)
    assert finish(case, run).state is RunState.VERIFIED


def test_three_planned_nodes_get_no_override(site, kube):
    scene = OnTheApi(site, kube, version="4.4.3", controlPlane={"replicas": 3})

    not_planned(scene.ready(), scene.request(fix="allow-single-etcd"), NotApplicable, "only for")


def test_client_then_serving_and_the_stranger_is_only_shown(site, kube):
    scene = Joining(site, kube)
    case = scene.ready()
    assert finding(case, "csrs-pending").fixes == ("approve-csrs",)

    run = scene.apply(case)

    assert run.state is RunState.VERIFIED and scene.approved() == ["csr-client", "csr-serving"]
    assert "csr-stranger" in run.plan.notes[0]
    assert finding(case, "csrs-pending").fixes == ()
    not_planned(case, scene.request(), NotApplicable, "no known host")


def test_requests_that_only_look_like_a_known_hosts_are_left(site, kube):
    scene = Joining(site, kube)
    kube.add(objects.node("master-0", "master", WORKER, NOW))
    by_another = csrs.csr("csr-by-another", "master-0", NOW, serving_at=WORKER)
    by_another["spec"]["username"] = "system:node:intruder"
    kube.add(
        by_another,
        csrs.csr("csr-namesake", "ip-192-0-2-30.example.com", NOW),
        csrs.csr("csr-claimant", "intruder", NOW, serving_at=WORKER),
    )
    case = scene.open()
    scene.look(case)

    why = not_planned(case, scene.request(), NotApplicable).cause

    assert all(words in why for words in ("comes from", "a node already", "no known host"))
    assert "csr-claimant" not in finding(case, "csrs-pending").command


def test_a_serving_request_for_another_address_is_refused(site, kube):
    scene = Joining(site, kube)
    scene.serving_at = "192.0.2.99"

    run = scene.apply(scene.ready())

    assert (run.state, scene.approved()) == (RunState.FAILED, ["csr-client"])
    assert "also claims 192.0.2.99" in run.detail and "oc " not in run.next_step


def test_a_request_swapped_under_its_name_is_not_approved(site, kube):
    def swap():
        kube.call("DELETE", f"{CSRS}/csr-client")
        kube.add(csrs.csr("csr-client", "impostor", NOW))

    scene = Joining(site, kube)
    case = scene.ready()
    plan = case.fixes.plan(scene.request())
    swap()
    with pytest.raises(PlanOutdated):
        apply(case, scene.request(), plan)

    case = scene.ready()
    assert scene.killed(lambda: scene.apply(case), 0)
    swap()
    run = finish(scene.open(), case.fixes.history.runs[0])

    assert (run.state, scene.approved()) == (RunState.FAILED, [])
    assert "oc adm" not in run.next_step


def test_an_approver_that_comes_first_does_not_fail_the_fix(site, kube, monkeypatch):
    def second(client, path, whole):
        monkeypatch.setattr(Client, "put", put)
        put(client, path, whole)
        scene.react()
        return put(client, path, whole)

    scene, put = Joining(site, kube), Client.put
    monkeypatch.setattr(Client, "put", second)

    run = scene.apply(scene.ready())

    assert (run.state, run.changes[0]) == (RunState.VERIFIED, "found")


def test_undo_and_finish_tell_a_cluster_from_its_namesake(site, kube, tmp_path_factory):
    scene = Marked(site, kube)
    case = scene.ready()
    assert scene.killed(lambda: scene.apply(case), 3)
    (run,) = case.fixes.history.runs

    with closing(Namespace()) as namespace:
        other = KubeServer(namespace, tmp_path_factory.mktemp("other"))
        other.add(objects.node("master-0", "master", "192.0.2.20", NOW))
        other.serve_on(site.host("elsewhere", "203.0.113.251"))
        other.write_kubeconfig(
            site.path, server="https://203.0.113.251:6443", tls_server_name=API_NAME
        )
        with pytest.raises(OtherAccount, match="its cluster UID is"):
            finish(scene.open(), run)
        assert "its cluster UID is" in undo(scene.open(), run).detail
        assert ACCESSED not in other.call("GET", f"{NODES}/master-0")["metadata"].get(
            "annotations", {}
        )

    kube.write_kubeconfig(site.path)
    assert (undo(scene.open(), run).state, scene.made()) == (RunState.UNDONE, 0)


def test_a_fix_without_ids_is_undone_only_at_the_clusters_own_name(site, kube):
    scene = Marked(site, kube)
    case = scene.ready()
    run = scene.apply(case)
    as_version_1(case)
    state = site.path / ".openshift_install_state.json"
    written = state.read_text()
    state.write_text(written.replace("example.com", "other.example.com"))

    assert "another API server" in undo(scene.open(), run).detail and scene.made() == 2
    state.write_text(written)
    assert (undo(scene.open(), run).state, scene.made()) == (RunState.UNDONE, 0)
