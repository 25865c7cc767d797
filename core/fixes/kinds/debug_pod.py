"""A way in without SSH: a privileged pod on a node, in a namespace of its own."""

import re
import shlex
from collections.abc import Callable

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.kube_facts import name_of
from bootmedic.core.errors import BootmedicError, Refusal, UnusableInput
from bootmedic.core.fixes.errors import NotApplicable, Unproven
from bootmedic.core.fixes.protocol import ChangeHandler, Fix, PlanContext, RunContext
from bootmedic.core.fixes.source import Source
from bootmedic.core.fixes.targets import api_report, cluster_account
from bootmedic.core.kube import paths
from bootmedic.core.kube.client import Body, Client
from bootmedic.core.kube.debug_pod import LIFE_HOURS, NAMESPACE_PREFIX, PodPlace, usual_image
from bootmedic.core.kube.errors import Conflict, Forbidden, KubeError, Unavailable
from bootmedic.core.model.fix import Change, FixPlan, Risk, parameters
from bootmedic.core.model.kube import Node, Part
from bootmedic.core.sources.data import Data
from bootmedic.core.text import printable
from bootmedic.core.wording import listing

DEBUG_POD = "debug-pod"

_IMAGE = re.compile(r"\w[\w./:@-]{0,499}", re.ASCII)
_PAUSE = 0.5
_SETTLING_SECONDS = 30
_COMMAND_SECONDS = 30
# Controllers give a new namespace its service account and its range of user ids a moment later.
_NAMESPACE_UNREADY = re.compile(r"looking up service account|No API token found|sa\.scc\.")
_NO_IMAGE = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_NO_CONTAINER = ("CreateContainerError", "CreateContainerConfigError", "RunContainerError")
_OTHER_IMAGE = "Name an image that the node can pull, with `bootmedic debug --image`."
_OTHER_NODE = "Try another node, or read this one's kubelet journal."


def _node(planning: PlanContext) -> tuple[str, Node]:
    snapshot, host = planning.snapshot, planning.request.host
    nodes = {name_of(snapshot, node): node for node in api_report(snapshot, Part.NODES).nodes}
    if host is None or host not in nodes:
        raise NotApplicable(
            f"{host} is not a node, so no pod can run on it." if host else "No node was named.",
            f"Choose among {listing(list(nodes), 12)}." if nodes else "No node has joined yet.",
        )
    readiness = nodes[host].readiness
    if readiness is None or readiness.status == "Unknown":
        raise NotApplicable(
            f"{host} is not ready: its kubelet does not report, so it would start no pod.",
            f"Open the pod on another node, and reach {host} through it.",
        )
    return host, nodes[host]


def _image(planning: PlanContext, node: Node) -> tuple[str, str]:
    if image := planning.request.answer.strip():
        origin = "the one that you named"
    else:
        with planning.context.api(CancelToken()) as api:
            image, origin = usual_image(api, node.name)
    if not _IMAGE.fullmatch(image):
        raise UnusableInput(f"{image[:100]!r} is not the name of an image.", _OTHER_IMAGE)
    return image, origin


def _plan(planning: PlanContext) -> FixPlan:
    host, node = _node(planning)
    image, origin = _image(planning, node)
    changes = (
        Change(
            "create-namespace",
            "Create a temporary namespace that admits privileged pods, as oc debug does",
            f"{NAMESPACE_PREFIX}*",
            undoable=True,
        ),
        Change(
            "create-pod",
            f"Start a privileged pod in it on {node.name}, with the node's network, processes "
            "and files",
            node.name,
            shlex.join(["oc", "debug", f"node/{node.name}", f"--image={image}"])
            + " -t -- chroot /host bash -l",
            parameters(image=image),
            undoable=True,
        ),
    )
    unready = () if node.ready else (f"{host} is not ready, but this pod needs only its kubelet.",)
    return FixPlan(
        "",
        f"Open a debug pod on {host}",
        host=host,
        account=cluster_account(planning.snapshot),
        changes=changes,
        risk=Risk.MEDIUM,
        caution="The pod is root on the node, and so is anybody who may run commands in it.",
        undo="Both are removed when you are done, or quit. If bootmedic is killed, undo removes "
        f"them, and the pod stops by itself after {LIFE_HOURS} hours.",
        proof="A command is run on the node.",
        notes=(
            "While the pod runs, SSH to other hosts can go through it. Your keys stay on this "
            "computer.",
            f"The image is {origin}: {image}",
            *unready,
        ),
        temporary=True,
    )


def _create(api: Client, place: PodPlace, collection: str, path: str, manifest: Body) -> None:
    try:
        api.post(collection, manifest)
    except Conflict:
        if not place.owns(api.get(path)):
            raise


def _create_namespace(change: Change, work: RunContext) -> str:
    place = PodPlace(work.run)
    with work.context.api(work.cancel) as api:
        if missing := place.missing_rights(api):
            raise Refusal(
                "The user in auth/kubeconfig may not run a debug pod.",
                f"Ask an administrator for the rights to {listing(missing, len(missing))}, or "
                "use the kubeconfig that the installer wrote.",
            )
        _create(api, place, paths.NAMESPACES, place.namespace_path, place.namespace_manifest())
    return f"The namespace is {place.namespace}."


def _create_pod(change: Change, work: RunContext) -> str:
    place = PodPlace(work.run)
    manifest = place.pod_manifest(change.resource, change["image"])
    with work.context.api(work.cancel) as api:
        for _ in work.tries(_PAUSE, min(_SETTLING_SECONDS, work.verify_timeout)):
            try:
                _create(api, place, place.pods_path, place.pod_path, manifest)
            except (Forbidden, Unavailable) as error:
                if not _NAMESPACE_UNREADY.search(cause := error.cause):
                    raise
            else:
                return "The pod was created."
    raise Refusal(cause, "The cluster's controllers are not at work yet. Try again later.")


def _remover(path_of: Callable[[PodPlace], str]) -> Callable[[Change, RunContext], None]:
    def remove(change: Change, work: RunContext) -> None:
        place = PodPlace(work.run)
        with work.context.api(work.cancel) as api:
            found = api.find(path_of(place))
            if found is None or not place.owns(found):
                return
            if found["status"]["phase"].text != "Terminating":
                # With any grace, a pod on a node that has died would stay for ever.
                same = {"uid": found["metadata"]["uid"].text}
                api.delete(path_of(place), {"gracePeriodSeconds": 0, "preconditions": same})

    return remove


def _words(state: Data) -> str:
    said = ": ".join(filter(None, (state["reason"].text, state["message"].text)))
    return " ".join(printable(said).split())[:400].rstrip(".")


def _await_start(api: Client, work: RunContext) -> None:
    host, path = work.plan.host, PodPlace(work.run).pod_path
    work.say(f"Waiting for {host} to start the pod…")
    for _ in work.tries(_PAUSE):
        status = api.get(path)["status"]
        state = status["containerStatuses"][0]["state"]
        waiting, phase = state["waiting"], status["phase"].text
        if phase == "Running":
            return
        if waiting["reason"].text in _NO_IMAGE:
            raise Unproven(f"{host} cannot pull the pod's image ({_words(waiting)}).", _OTHER_IMAGE)
        if phase in ("Failed", "Succeeded") or waiting["reason"].text in _NO_CONTAINER:
            why = _words(status) or _words(waiting) or _words(state["terminated"]) or phase
            raise Unproven(f"{host} could not run the pod ({why}).", _OTHER_NODE)
    why = _words(waiting) or "its kubelet has not taken it up"
    raise Unproven(
        f"{host} has not started the pod in {work.verify_timeout:g} s ({why}).", _OTHER_NODE
    )


def _runs_commands(work: RunContext) -> str:
    with work.context.api(work.cancel) as api:
        _await_start(api, work)
        try:
            PodPlace(work.run).try_out(api, _COMMAND_SECONDS, work.cancel)
        except KubeError as error:
            raise _no_commands(work, error) from None
    return f"The pod runs commands on {work.plan.host}."


def _no_commands(work: RunContext, error: BootmedicError) -> Unproven:
    kubelet = (
        "The API must reach the node's kubelet on port 10250, and the kubelet needs its serving "
        "certificate: approve any pending request."
    )
    return Unproven(
        f"The pod started on {work.plan.host}, but no command runs in it. {error.cause}",
        error.next_step if isinstance(error, Refusal) else kubelet,
    )


FIXES = (
    Fix(
        DEBUG_POD,
        "Open a debug pod",
        (),
        _plan,
        _runs_commands,
        depends_on=(Source.API,),
        handlers={
            "create-namespace": ChangeHandler(
                _create_namespace, _remover(lambda at: at.namespace_path)
            ),
            "create-pod": ChangeHandler(_create_pod, _remover(lambda at: at.pod_path)),
        },
        acts_on=Source.API,
        verify_timeout=300,  # the tools image is large
    ),
)
