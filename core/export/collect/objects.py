"""Fetches the cluster's resources, as `oc get -o json` lists them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from bootmedic.core.bundle.sink import CutShort, Sink
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube import paths
from bootmedic.core.kube.client import Client
from bootmedic.core.kube.errors import KubeError, Unauthorized, Unavailable, Unreachable
from bootmedic.core.model.bundle import Depth, Missing
from bootmedic.core.model.progress import Phase
from bootmedic.core.sources.data import Data

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

LARGEST_LIST = 128 << 20
_ALL = "resources/"
_OPERATOR = "/apis/operator.openshift.io/v1"
_RBAC = "/apis/rbac.authorization.k8s.io/v1"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class _Kind(NamedTuple):
    file: str
    name: str
    collections: tuple[str, ...]


def _kind(file: str, name: str, group: str) -> _Kind:
    return _Kind(file, name, (f"{group}/{name.lower().removesuffix('s')}s",))


_ESSENTIAL = (
    _Kind("nodes", "Node", (paths.NODES,)),
    _Kind("csr", "CertificateSigningRequest", paths.CSRS),
    _Kind("clusteroperators", "ClusterOperator", (paths.OPERATORS,)),
    _Kind("clusterversion", "ClusterVersion", (paths.VERSIONS,)),
    _kind("machineconfigpools", "MachineConfigPool", "/apis/machineconfiguration.openshift.io/v1"),
    _kind("machines", "Machine", "/apis/machine.openshift.io/v1beta1"),
)
_OTHERS = (
    _kind("pods", "Pod", "/api/v1"),
    _kind("events", "Event", "/api/v1"),
    _kind("namespaces", "Namespace", "/api/v1"),
    _kind("services", "Service", "/api/v1"),
    _kind("endpoints", "Endpoints", "/api/v1"),
    _kind("apiservices", "APIService", "/apis/apiregistration.k8s.io/v1"),
    _kind("etcd", "Etcd", _OPERATOR),
    _kind("kubeapiserver", "KubeAPIServer", _OPERATOR),
    _kind("kubecontrollermanager", "KubeControllerManager", _OPERATOR),
    _kind("openshiftapiserver", "OpenShiftAPIServer", _OPERATOR),
    _kind("roles", "Role", _RBAC),
    _kind("rolebindings", "RoleBinding", _RBAC),
)


def collect_objects(case: Case, depth: Depth, sink: Sink, cancel: CancelToken) -> None:
    with ExitStack() as stack:
        try:
            _raise_if_api_is_down(case)
            client = stack.enter_context(case.api.client(cancel))
        except KubeError as error:
            sink.lack(_missing(case, _ALL, error))
            return
        kinds = _ESSENTIAL if depth is Depth.QUICK else (*_ESSENTIAL, *_OTHERS)
        for kind in kinds:
            path, listing = f"{_ALL}{kind.file}.json", _Listing(client, kind)
            if listing.begin():
                sink.add(path, listing.text())
            elif listing.error:
                sink.lack(_missing(case, path, listing.error))
            if isinstance(listing.error, Unreachable | Unauthorized) and kind is not kinds[-1]:
                sink.lack(_missing(case, f"the rest of {_ALL}", listing.error))
                return


def _raise_if_api_is_down(case: Case) -> None:
    report = case.snapshot().kube
    for unread in report.unread if report else ():
        if unread.unreachable and unread.part is None:
            raise Unreachable(unread.trouble)


def _missing(case: Case, what: str, error: KubeError) -> Missing:
    """Describe a failed read. It is no loss if the install has not brought the API up yet."""
    directory, why = case.directory, case.redactor.text(error.cause)
    early = not directory.progress.passed(Phase.API) and isinstance(
        error, Unreachable | Unavailable
    )
    return Missing(what, why, by_choice=early or not directory.credentials.kubeconfig)


class _Listing:
    def __init__(self, client: Client, kind: _Kind) -> None:
        self.error: KubeError | None = None
        self._client = client
        self._kind = kind
        self._items: Iterator[Data] = iter(())
        self._version = ""

    def begin(self) -> bool:
        """Start listing. Return False if the API has no such kind yet, or gives an error."""
        try:
            if (collection := self._client.served(*self._kind.collections)) is None:
                return False
            items = self._client.items(collection)
            first = next(items, None)
        except KubeError as error:
            self.error = error
            return False
        self._items = items if first is None else chain([first], items)
        self._version = "/".join(collection.split("/")[2:-1])
        return True

    def text(self) -> Iterator[bytes]:
        """Yield the list as JSON that is valid even when it is cut short."""
        yield b'{"apiVersion": "v1", "kind": "List", "items": ['
        size, cut = 0, ""
        try:
            for item in self._items:
                text = json.dumps(self._tidied(item), indent=2).encode()
                yield (b",\n" if size else b"\n") + text
                if (size := size + len(text)) > LARGEST_LIST:
                    cut = f"it is larger than {LARGEST_LIST >> 20} MB"
                    break
        except KubeError as error:
            self.error, cut = error, error.cause
        except RecursionError:
            cut = "an object is nested too deeply"
        yield b"\n]}\n"
        if cut:
            raise CutShort(cut)

    def _tidied(self, item: Data) -> dict[str, object]:
        """Add the kind, which the API leaves out of a list's items, and drop what repeats them."""
        metadata = item["metadata"]
        for holder, key in ((metadata, "managedFields"), (metadata["annotations"], _LAST_APPLIED)):
            if isinstance(holder.value, dict):
                holder.value.pop(key, None)
        fields = {name: field.value for name, field in item.items()}
        return {"apiVersion": self._version, "kind": self._kind.name, **fields}
