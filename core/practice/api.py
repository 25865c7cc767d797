"""The practice cluster's API: a few kinds of object in memory, to be read, patched and approved."""

import json
import re
import threading
from collections.abc import Callable
from typing import Any

from bootmedic.core.practice.exec_channel import Exec
from bootmedic.core.practice.objects import Object, failure
from bootmedic.core.practice.pods import Pods
from bootmedic.core.practice.request import Reply, Request

_PATH = re.compile(r"(?:/api|/apis/[^/]+)/(v\w+)/(\w+)(?:/([^/]+)(?:/(approval))?)?")
_CSRS = "certificatesigningrequests"


class ClusterApi:
    """Serves Kubernetes objects from memory. A kind exists once it has had an object."""

    def __init__(self, csr_version: str = "v1") -> None:
        self.objects: dict[str, dict[str, Object]] = {"nodes": {}, _CSRS: {}}  # by plural and name
        self.reactions: list[Callable[[Object], object]] = []  # called with what a client changed
        self.pods = Pods()
        self._csr_version = csr_version
        self._lock = threading.RLock()
        self._revision = 0

    def add(self, *added: Object) -> None:
        """Store objects, replacing any of the same kind and name."""
        with self._lock:
            for one in added:
                self._revision += 1
                one["metadata"]["resourceVersion"] = str(self._revision)
                kind = self.objects.setdefault(f"{one['kind'].lower()}s", {})
                kind[one["metadata"]["name"]] = one

    def answer(self, request: Request) -> Reply | Exec:
        if request.path in ("/readyz", "/healthz"):
            return 200, b"ok"
        if not request.authenticated:
            return failure(403, f'User "system:anonymous" cannot get path "{request.path}"')
        with self._lock:
            if reply := self.pods.answer(request):
                return reply
            match = _PATH.fullmatch(request.path)
            version, plural, name, approval = match.groups() if match else ("", "", "", "")
            served = self._csr_version if plural == _CSRS else "v1"
            if plural not in self.objects or version != served:
                return 404, b"404 page not found\n"
            held = self.objects[plural]
            if name and name not in held:
                return failure(404, f'{plural} "{name}" not found')
            if request.method == "GET":
                listed = {"kind": "List", "metadata": {}, "items": list(held.values())}
                return 200, json.dumps(held[name] if name else listed).encode()
            if name and (request.method == "PATCH" or (request.method == "PUT" and approval)):
                return self._change(held[name], request.body, approval=bool(approval))
        return failure(405, "the practice cluster does not allow this method")

    def _change(self, old: Object, body: bytes, *, approval: bool) -> Reply:
        try:
            new = _merged(old, json.loads(body))
            same = all(
                new["metadata"][f] == old["metadata"][f] for f in ("name", "resourceVersion")
            )
            # Only a subresource can change the status, and it changes nothing else.
            new = old | {"status": new["status"]} if approval else new | {"status": old["status"]}
        except (ValueError, KeyError, TypeError):
            return failure(400, "the body is not a valid object")
        if not same:
            return failure(409, "the object has been modified")
        self.add(new)
        for react in self.reactions:
            react(new)
        return 200, json.dumps(new).encode()


def _merged(target: Any, patch: Any) -> Any:
    """Apply a JSON merge patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        merged[name] = _merged(merged.get(name), value)
        if value is None:
            del merged[name]
    return merged
