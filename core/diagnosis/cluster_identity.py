"""Completes a cluster's description from its API objects, and drops another cluster's objects."""

from dataclasses import replace

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.kube import Infrastructure, KubeReport, Operator, Unread
from bootmedic.core.model.snapshot import Snapshot


def identified(snapshot: Snapshot) -> Snapshot:
    report = snapshot.kube
    if report and report.origins and _is_of_another(snapshot.cluster, report):
        unread = Unread(
            report.origins[0].source,
            "They bear the id of another cluster, or of an earlier attempt.",
            "Move them out of this directory, or open them by themselves.",
            foreign=True,
        )
        return replace(snapshot, kube=KubeReport(unread=(unread,)))
    return replace(snapshot, cluster=described(snapshot.cluster, report))


def _is_of_another(cluster: Cluster, report: KubeReport) -> bool:
    infrastructure, version = report.infrastructure, report.version
    ids = (
        (cluster.infra_id, infrastructure and infrastructure.infra_id),
        (cluster.uuid, version and version.cluster_id),
    )
    return any(own and theirs and own != theirs for own, theirs in ids)


def described(cluster: Cluster, report: KubeReport | None) -> Cluster:
    """Fill in what the files did not give, unless the objects are another cluster's."""
    if report is None or _is_of_another(cluster, report):
        return cluster
    infrastructure = report.infrastructure or Infrastructure("")
    version = report.version or Operator("")
    if version.release and (cluster.version is None or cluster.release_overridden):
        cluster = replace(cluster, version=version.release, release_overridden=False)
    if infrastructure.single_node and cluster.masters is None:
        cluster = replace(cluster, masters=1)
    domain = cluster.domain or infrastructure.domain
    return replace(
        cluster,
        name=cluster.name or (domain.partition(".")[0] if domain else None),
        infra_id=cluster.infra_id or infrastructure.infra_id,
        domain=domain,
        platform=cluster.platform or infrastructure.platform,
        region=cluster.region or infrastructure.region,
        uuid=cluster.uuid or version.cluster_id,
    )
