"""A privileged pod on one node, as `oc debug node` makes it, and what is run in it."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import urlencode

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube import paths
from bootmedic.core.kube.client import Body, Client, object_path
from bootmedic.core.kube.errors import KubeError
from bootmedic.core.kube.execution import COUNTED, Execution
from bootmedic.core.sources.data import Data

RUN_LABEL = "bootmedic/run"
LIFE_HOURS = 4
NAMESPACE_PREFIX = "openshift-debug-bootmedic-"
SUPPORT_TOOLS = "registry.redhat.io/rhel9/support-tools"
ON_HOST = ("chroot", "/host")
# Joins its standard streams to a TCP port, with nothing but what every node has.
CONNECTED = b"+"
RELAY = (
    'exec 3<>"/dev/tcp/$1/$2" || exit; printf +; '
    "cat <&3 & cat <&0 >&3 & wait -n; kill $(jobs -p) 2>/dev/null"
)

_POD = "debug"
_RIGHTS = (  # the verb, the resource and its subresource
    *((verb, kind, "") for kind in ("namespaces", "pods") for verb in ("create", "get", "delete")),
    *((verb, "pods", "exec") for verb in ("create", "get")),
)


class Input(Enum):
    """What a command in the pod gets as its standard input."""

    NONE = auto()
    ENDLESS = auto()  # until the connection closes
    TO_ITS_END = auto()
    TERMINAL = auto()


@dataclass(frozen=True, slots=True)
class PodPlace:
    """The namespace and the pod of one run of the fix."""

    run: str

    @property
    def namespace(self) -> str:
        return NAMESPACE_PREFIX + self.run

    @property
    def namespace_path(self) -> str:
        return object_path(paths.NAMESPACES, self.namespace)

    @property
    def pods_path(self) -> str:
        return f"{self.namespace_path}/pods"

    @property
    def pod_path(self) -> str:
        return object_path(self.pods_path, _POD)

    def owns(self, found: Data) -> bool:
        return found["metadata"]["labels"][RUN_LABEL].text == self.run

    def namespace_manifest(self) -> Body:
        labels = {
            RUN_LABEL: self.run,
            "security.openshift.io/scc.podSecurityLabelSync": "false",
            **{
                f"pod-security.kubernetes.io/{m}": "privileged"
                for m in ("enforce", "audit", "warn")
            },
        }
        annotations = {"openshift.io/node-selector": ""}
        metadata = {"name": self.namespace, "labels": labels, "annotations": annotations}
        return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}

    def pod_manifest(self, node: str, image: str) -> Body:
        seconds = LIFE_HOURS * 3600
        container = {
            "name": "container-00",
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": ["sleep", str(seconds)],
            "env": [{"name": "HOST", "value": "/host"}],
            "securityContext": {"privileged": True, "runAsUser": 0},
            "volumeMounts": [{"name": "host", "mountPath": "/host"}],
        }
        spec = {
            "nodeName": node,
            "restartPolicy": "Never",
            "activeDeadlineSeconds": seconds,
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC"), True),
            "tolerations": [{"operator": "Exists"}],
            "volumes": [{"name": "host", "hostPath": {"path": "/", "type": "Directory"}}],
            "containers": [container],
        }
        metadata = {"name": _POD, "labels": {RUN_LABEL: self.run}}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}

    def missing_rights(self, api: Client) -> list[str]:
        """List the permissions that the login lacks to make, use and remove the pod."""

        def allowed(verb: str, kind: str, subresource: str) -> bool:
            asked = {"verb": verb, "resource": kind, "subresource": subresource}
            spec = {"resourceAttributes": asked | {"namespace": self.namespace}}
            return bool(api.post(paths.OWN_RIGHTS, {"spec": spec})["status"]["allowed"])

        return [f"{r[0]} {'/'.join(filter(None, r[1:]))}" for r in _RIGHTS if not allowed(*r)]

    def execute(self, api: Client, command: Sequence[str], given: Input) -> Execution:
        """Start a command as root on the node itself."""
        terminal, counted = given is Input.TERMINAL, given is Input.TO_ITS_END
        stdin = given is not Input.NONE
        streams = {"stdin": stdin, "stdout": True, "stderr": not terminal, "tty": terminal}
        wrapper = ("bash", "-c", COUNTED, "bash") if counted else ()
        query = [("command", word) for word in (*ON_HOST, *wrapper, *command)]
        query += [(name, "true") for name, wanted in streams.items() if wanted]
        path = f"{self.pod_path}/exec?{urlencode(query, errors='surrogateescape')}"
        return api.execute(path, counted=counted)

    def try_out(self, api: Client, seconds: float, cancel: CancelToken) -> None:
        """Check that a command runs on the node. Raises KubeError."""
        with closing(self.execute(api, ["true"], Input.NONE)) as run, cancel.on_cancel(run.close):
            run.status_event.wait(seconds)
        cancel.check()
        if run.exit_status != 0:
            said = run.recv_stderr(300).decode(errors="replace").strip()
            raise KubeError(f"{run.trouble or said or 'No answer came'}.")


def usual_image(api: Client, node: str) -> tuple[str, str]:
    """Choose an image, and say where it is from. Any with `chroot` and `sleep` would do."""
    tags = _unless_refused(api, paths.TOOLS_STREAM)["status"]["tags"]
    latest = next((tag for tag in tags if tag["tag"].text == "latest"), Data())
    if image := latest["items"][0]["dockerImageReference"].text:
        return image, "the cluster's own for tools"
    # A failed install seldom serves image streams, and a disconnected one reaches no registry.
    selectors = {
        "labelSelector": "k8s-app=machine-config-daemon",
        "fieldSelector": f"spec.nodeName={node},status.phase=Running",
    }
    daemons = _unless_refused(api, f"{paths.MACHINE_CONFIG_PODS}?{urlencode(selectors)}")
    if image := daemons["items"][0]["spec"]["containers"][0]["image"].text:
        return image, "the machine config daemon's, which is on the node already"
    return SUPPORT_TOOLS, "Red Hat's, which the node must be able to pull"


def _unless_refused(api: Client, path: str) -> Data:
    with suppress(KubeError):
        return api.get(path)
    return Data()
