"""The practice API's namespaces and pods. A pod runs as soon as it is made."""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from functools import partial

from bootmedic.core.kube import paths
from bootmedic.core.kube.execution import PROTOCOLS
from bootmedic.core.practice.exec_channel import Exec, ExecChannel
from bootmedic.core.practice.objects import Object, failure
from bootmedic.core.practice.request import Reply, Request

# Given the node, the command, whether it has a terminal, and its streams; gives its exit status.
Kubelet = Callable[[str, Sequence[str], bool, ExecChannel], int]

_PATH = re.compile(rf"{paths.NAMESPACES}(?:/[^/]+(?:/pods(?:/[^/]+(/exec)?)?)?)?")


class Pods:
    def __init__(self) -> None:
        self.objects: dict[str, Object] = {}  # by path
        self.kubelet: Kubelet | None = None
        self.protocol = PROTOCOLS[-1]

    def answer(self, request: Request) -> Reply | Exec | None:
        """Answer a request about namespaces or pods, or return None for any other."""
        if request.path == paths.OWN_RIGHTS:
            return 201, b'{"status": {"allowed": true}}'
        if (match := _PATH.fullmatch(request.path)) is None:
            return None
        if request.method == "POST" and not match[1]:
            return self._create(request.path, request.body)
        path = request.path.removesuffix(match[1] or "")
        if (found := self.objects.get(path)) is None:
            return failure(404, f"{path} not found")
        if match[1]:
            return self._execute(found, request.query)
        if request.method == "DELETE":
            kept = self.objects.items()
            self.objects = {at: one for at, one in kept if not f"{at}/".startswith(f"{path}/")}
        elif request.method != "GET":
            return None
        return 200, json.dumps(found).encode()

    def _create(self, collection: str, body: bytes) -> Reply:
        try:
            made = json.loads(body)
            path = f"{collection}/{made['metadata']['name']}"
            made["metadata"]["uid"] = secrets.token_hex(8)
        except (ValueError, KeyError, TypeError):
            return failure(400, "the body is not a valid object")
        is_pod = collection != paths.NAMESPACES
        if is_pod and collection.removesuffix("/pods") not in self.objects:
            return failure(404, "the namespace was not found")
        if path in self.objects:
            return failure(409, f"{path} already exists")
        self.objects[path] = made | {"status": {"phase": "Running" if is_pod else "Active"}}
        return 201, json.dumps(self.objects[path]).encode()

    def _execute(self, pod: Object, query: dict[str, list[str]]) -> Reply | Exec:
        if self.kubelet is None:
            return failure(500, "error dialing backend: no kubelet answers")
        node, command = pod["spec"]["nodeName"], query.get("command", [])
        return Exec(self.protocol, partial(self.kubelet, node, command, "tty" in query))
