"""Debug pods on a real kube-apiserver, with a stand-in kubelet and real OpenSSH behind it."""

import os
import signal
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.core.kube import execution, paths
from bootmedic.core.kube.debug_pod import RUN_LABEL, SUPPORT_TOOLS, PodPlace
from bootmedic.core.model.fix import FixRequest, RunState
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.practice.pki import CertKey
from bootmedic.core.shells.pod_shell import PodShell
from bootmedic.core.shells.shell import Stage
from tests.lab.kube import API_NAME
from tests.lab.kubelet import ADDRESS, NODE, RUNNING, Kubelet, PodNamespace
from tests.lab.network import why_unavailable
from tests.support.collecting import probe
from tests.support.program import PROGRAM, bootmedic
from tests.support.servers import KUBERNETES, skip_without
from tests.support.waiting import wait_until

pytestmark = pytest.mark.xdist_group("debug pods")
ROUTE = ("a debug pod on master-0",)
PATIENT = ("--timeout", "15")


@pytest.fixture(scope="module")
def started_kubelet(tmp_path_factory):
    if reason := why_unavailable():
        pytest.skip(reason)
    skip_without(KUBERNETES)
    folder = tmp_path_factory.mktemp("pods")
    with closing(PodNamespace()) as namespace, closing(Kubelet(namespace, folder)) as kubelet:
        yield kubelet


@pytest.fixture
def kubelet(started_kubelet, site):
    """Only the API is within the laptop's reach. No test may leave anything in the cluster."""
    kubelet = started_kubelet
    site.describe()
    kubelet.host, kubelet.status = site.node(NODE, ADDRESS), RUNNING
    kubelet.api.serve_on(site.host("balancer", "203.0.113.250"))
    site.lab.set_dns({API_NAME: ["203.0.113.250"]})
    kubelet.api.write_kubeconfig(site.path)
    yield kubelet
    assert (kubelet.pods(), kubelet.namespaces()) == ([], [])


def planned(site, request=None, **options):
    case, request = site.open(timeout=15, **options), request or FixRequest("debug-pod", NODE)
    case.pods.learn_nodes(CancelToken())
    return case, request, case.fixes.plan(request)


def started(site, request=None):
    case, request, plan = planned(site, request)
    return case, case.fixes.apply(request, plan, print, CancelToken())


def test_the_pod_is_that_of_oc_debug_and_goes_when_the_case_closes(site, kubelet):
    case, request, plan = planned(site)
    assert plan.changes[1].command.startswith(f"oc debug node/master-0 --image={SUPPORT_TOOLS} ")
    assert kubelet.namespaces() == []

    run = case.fixes.apply(request, plan, print, CancelToken())

    (pod,), (namespace,) = kubelet.pods(), kubelet.namespaces()
    spec, labels = pod["spec"], namespace["metadata"]["labels"]
    assert (run.state, run.is_open) == (RunState.VERIFIED, True)
    assert labels[RUN_LABEL] == pod["metadata"]["labels"][RUN_LABEL] == run.id
    assert labels["pod-security.kubernetes.io/enforce"] == "privileged"
    assert spec["hostNetwork"] and spec["hostPID"] and spec["hostIPC"]
    assert spec["containers"][0]["securityContext"] == {"privileged": True, "runAsUser": 0}
    assert (spec["nodeName"], spec["activeDeadlineSeconds"]) == (NODE, 4 * 3600)
    assert spec["volumes"] == [{"name": "host", "hostPath": {"path": "/", "type": "Directory"}}]
    case.close()
    assert [each.state for each in site.open().fixes.history.runs] == [RunState.UNDONE]


def test_a_terminal_is_resized_and_recorded_and_takes_its_pod_with_it(site, kubelet, monkeypatch):
    case, run = started(site)
    output, states = bytearray(), []
    shell = PodShell(case, case.pods.get(run.id), output.extend, states.append)
    shell.connect()
    shell.resize(101, 33)
    shell.send(b"until [ $(stty size | tr ' ' x) = 33x101 ]; do :; done; echo on-$(hostname)\n")
    wait_until(lambda: b"on-master-0" in output, lambda: (states, output))

    monkeypatch.setenv("BOOTMEDIC_READ_ONLY", "1")  # turned on meanwhile
    shell.send(b"exit 3\n")

    wait_until(lambda: states[-1].stage is Stage.ENDED, lambda: states)
    assert (states[0].route, states[-1].next_step) == (ROUTE, "The debug pod was removed.")
    assert states[-1].detail == "The shell on master-0 ended with status 3."
    (login,) = site.open().history.read()
    assert (login.host, login.user, login.purpose) == (NODE, "root", "terminal")
    assert kubelet.host.logins == 0


def test_hosts_have_a_route_only_while_the_pod_runs(site, kubelet):
    site.node("master-1", "192.0.2.21")
    case, run = started(site)
    pod = case.pods.get(run.id)

    probe(case, "master-1")
    best = case.snapshot().rows["master-1"][1].best
    assert (best.state, best.route) == (State.OPEN, ROUTE)
    with pytest.raises(Failure, match=r"^connection refused \(says a debug pod") as refused:
        pod.forward("192.0.2.21", 23, 15, CancelToken())
    assert refused.value.state is State.REFUSED

    def relay_runs():
        return "cat" in kubelet.host.namespace.sh("grep -h . /proc/[0-9]*/comm || true").split()

    wait_until(lambda: not relay_runs())  # the probe's would hold one of sshd's few free places
    stream = pod.forward("192.0.2.21", 22, 15, CancelToken())
    wait_until(relay_runs)
    assert case.fixes.undo(run.id, print, CancelToken()).state is RunState.UNDONE
    assert (stream.closed, case.network.connectors) == (True, [])


def test_a_command_gets_its_input_and_gives_its_output_and_status(site, kubelet):
    data, command = os.urandom(3 << 20), "cat; hostname >&2; exit 7"
    done = bootmedic("debug", site.path, NODE, "--yes", *PATIENT, "--", command, stdin=data)
    assert (done.returncode, done.stdout == data) == (7, True), done.err
    assert done.err.endswith("master-0\nThe debug pod was removed.\n")


def test_input_ends_without_the_newer_protocol_and_need_not_end(site, kubelet, monkeypatch):
    monkeypatch.setattr(execution, "PROTOCOLS", ("some later protocol",))
    case, run = started(site)
    pod = case.pods.get(run.id)

    with closing(pod.shell(None, None, "dumb", CancelToken())) as script:
        for piece in (b"echo $((6 *", b"", b" 7))\n"):
            script.send(piece)
        script.shutdown_write()
        assert script.status_event.wait(30)
        assert (script.recv(100), script.exit_status) == (b"42\n", 0)
    with closing(pod.shell("exit 3", None, "dumb", CancelToken())) as deaf:
        assert (deaf.status_event.wait(30), deaf.exit_status) == (True, 3)
    case.close()


def test_ssh_runs_end_to_end_through_the_pod(site, kubelet):
    other, data = site.node("master-1", "192.0.2.21"), os.urandom(1 << 20)
    command = "echo $SSH_CLIENT-$SSH_AUTH_SOCK >&2; cat"
    words = ("master-1", "--via-pod", NODE, "--yes", *PATIENT, "--", command)
    done = bootmedic("ssh", site.path, *words, stdin=data)
    assert (done.returncode, done.stdout == data) == (0, True), done.err
    assert f"{ADDRESS} " in done.err and " 22-\n" in done.err
    assert (other.logins, kubelet.host.logins) == (1, 0)
    assert [(login.host, login.route, login.purpose) for login in site.open().history.read()] == [
        ("master-1", ROUTE, "command"),
        (NODE, ("a debug pod",), "jump"),
    ]


@pytest.mark.parametrize(
    ("words", "said"), [((), "Pass --yes"), (("--yes", "--read-only"), "set to read-only")]
)
def test_without_consent_only_the_plan_is_shown(site, kubelet, words, said):
    done = bootmedic("debug", site.path, NODE, *words, *PATIENT, "--", "hostname")
    assert (done.returncode, done.out, site.open().fixes.history.runs) == (255, "", ())
    assert said in done.err and "$ oc debug node/master-0" in done.err


@pytest.mark.parametrize(
    ("ending", "status"),
    [("SIGINT", RUNNING), ("SIGTERM", None), ("SIGHUP", RUNNING)],
)
def test_a_signal_removes_the_pod(site, kubelet, ending, status):
    kubelet.status = status
    assert interrupted(site, kubelet, ending) == 130


def interrupted(site, kubelet, ending):
    words = [PROGRAM, "debug", site.path, NODE, "--yes", *PATIENT, "--", "echo up; cat"]
    restored = ["env", "--default-signal", *words]  # a background job inherits ignored signals
    with subprocess.Popen(restored, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if kubelet.status:
            assert process.stdout.readline() == b"up\n"
        wait_until(kubelet.pods)
        process.send_signal(signal.Signals[ending])
        return process.wait(60)


@pytest.mark.parametrize(
    ("status", "finding"), [(RUNNING, "opening-left"), (None, "fix-unfinished")]
)
def test_after_a_kill_the_pod_is_listed_and_undo_removes_it(site, kubelet, status, finding):
    kubelet.status = status
    interrupted(site, kubelet, "SIGKILL")
    with closing(site.open()) as case:
        assert finding in [each.id for each in case.diagnosis().findings]
    assert len(kubelet.pods()) == 1
    assert bootmedic("undo", site.path, "--yes", *PATIENT).returncode == 0


def test_a_cancel_while_it_starts_removes_it(site, kubelet):
    kubelet.status, cancel = None, CancelToken()
    case, request, plan = planned(site)
    applying = spawn(lambda: case.fixes.apply(request, plan, print, cancel), "apply")
    wait_until(kubelet.pods)
    cancel.cancel()
    assert isinstance(applying.exception(60), Cancelled)


def waiting(reason, message):
    container = {
        "name": "container-00",
        "state": {"waiting": {"reason": reason, "message": message}},
    }
    return {"containerStatuses": [container]}


@pytest.mark.parametrize(
    ("status", "verify_timeout", "cause", "next_step"),
    [
        (waiting("ImagePullBackOff", "no such host"), 60, "cannot pull the pod's image", "--image"),
        ({"phase": "Failed", "reason": "OutOfpods"}, 60, "run the pod (OutOfpods)", "another node"),
        (None, 0, "its kubelet has not taken it up", "another node"),
        (RUNNING, 60, "no command runs in it", "port 10250"),
    ],
)
def test_a_pod_that_does_not_work_is_explained_and_removed(
    site, kubelet, status, verify_timeout, cause, next_step
):
    kubelet.status, kubelet.host = status, None
    _, run = started(site, FixRequest("debug-pod", NODE, verify_timeout=verify_timeout))
    assert (run.state, run.can_undo) == (RunState.FAILED, False)
    assert cause in run.detail and next_step in run.next_step, run.detail


def test_missing_rights_are_named_before_anything_is_made(site, kubelet):
    api, rbac = kubelet.api, "/apis/rbac.authorization.k8s.io/v1"
    rule = {"apiGroups": [""], "resources": ["nodes", "namespaces", "pods"]}
    role = {"metadata": {"name": "maker"}, "rules": [rule | {"verbs": ["get", "list", "create"]}]}
    api.call("POST", f"{rbac}/clusterroles", role)
    binding = {"metadata": {"name": "maker"}, "subjects": [{"kind": "User", "name": "maker"}]}
    binding["roleRef"] = {"kind": "ClusterRole", "name": "maker"}
    api.call("POST", f"{rbac}/clusterrolebindings", binding)
    api.write_kubeconfig(site.path, admin=CertKey.issue("CN=maker", api.authority))

    _, run = started(site)

    missing = "delete namespaces, delete pods, create pods/exec and get pods/exec"
    assert (run.state, run.applied_changes) == (RunState.FAILED, [])
    assert f"Ask an administrator for the rights to {missing}" in run.next_step


def test_what_does_not_bear_the_run_s_label_is_never_deleted(site, kubelet):
    case, run = started(site)
    place, api = PodPlace(run.id), kubelet.api
    for path in (place.pod_path, place.namespace_path):
        api.call("PATCH", path, {"metadata": {"labels": {RUN_LABEL: "another"}}})
    case.close()
    assert (len(kubelet.pods()), len(kubelet.namespaces())) == (1, 1)
    api.call("DELETE", place.pod_path, {"gracePeriodSeconds": 0})
    api.call("DELETE", place.namespace_path)


def test_a_pod_that_cannot_be_removed_stays_listed(site, kubelet):
    case, run = started(site)
    site.lab.set_dns({})
    case.options = replace(case.options, timeout=0.5)
    assert f"--run {run.id}" in case.pods.remove(run.id)
    site.lab.set_dns({API_NAME: ["203.0.113.250"]})
    later = site.open(timeout=15)
    assert [each.is_open for each in later.fixes.history.runs] == [True]
    assert later.fixes.undo(run.id, print, CancelToken()).state is RunState.UNDONE


def test_an_image_that_is_on_the_node_is_preferred_to_a_registry_s(site, kubelet):
    api, image = kubelet.api, "registry.example.com/release@sha256:" + "ab" * 32
    namespace = {"metadata": {"name": "openshift-machine-config-operator"}}
    api.call("POST", paths.NAMESPACES, namespace)
    metadata = {"name": "daemon", "labels": {"k8s-app": "machine-config-daemon"}}
    spec = {"nodeName": NODE, "containers": [{"name": "daemon", "image": image}]}
    api.call("POST", paths.MACHINE_CONFIG_PODS, {"metadata": metadata, "spec": spec})
    wait_until(lambda: kubelet.pods()[0]["status"]["phase"] == "Running")
    try:
        case, _, plan = planned(site)
    finally:
        api.call("DELETE", f"{paths.MACHINE_CONFIG_PODS}/daemon", {"gracePeriodSeconds": 0})
    assert plan.changes[1]["image"] == image
    with pytest.raises(BootmedicError, match="not the name of an image"):
        case.fixes.plan(FixRequest("debug-pod", NODE, "two words"))
