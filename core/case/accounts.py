"""Which cloud account and which cluster a case's logins lead to."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube import paths
from bootmedic.core.kube.config import read_kubeconfig
from bootmedic.core.kube.errors import Forbidden
from bootmedic.core.model.cloud import QueryState
from bootmedic.core.model.progress import Outcome

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case


def api_ids(case: Case, cancel: CancelToken, *, ask: bool) -> dict[str, str]:
    """kube-system is made once with a cluster and never again, so its UID stands for it."""
    uid = ""
    if ask:
        with case.kube.client(cancel) as api, suppress(Forbidden):
            namespace = api.find(f"{paths.NAMESPACES}/kube-system")
            uid = namespace["metadata"]["uid"].text if namespace else ""
    return {"API server": _api_name(case)} | ({"cluster UID": uid} if uid else {})


def api_is_clusters_own(case: Case) -> bool:
    domain = case.directory.cluster.domain
    return _api_name(case) in (f"api.{domain}", f"api-int.{domain}")


def cloud_is_clusters_own(case: Case, account: str) -> bool:
    """Names repeat from cloud to cloud, so it must also hold a machine whose id the files give.

    Once the cluster is destroyed there is no such machine, and no opening either.
    """
    report, directory = case.cloud.report, case.directory
    facts = report.facts if report and report.asking is not QueryState.FAILED else None
    # What follows in brackets is the way of logging in, which may differ.
    if facts is None or facts.account.partition(" (")[0] != account.partition(" (")[0]:
        return False
    destroyed = directory.progress.outcome is Outcome.DESTROYED
    return destroyed or any(host.instance_id in facts.by_id for host in directory.hosts)


def _api_name(case: Case) -> str:
    return read_kubeconfig(case.directory.credentials.kubeconfig).server_name
