"""Which servers and Neutron resources are a cluster's."""

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.openstack.entry import Json

_KEY = "openshiftClusterID"


def tag(infra_id: str) -> str:
    return f"{_KEY}={infra_id}"


def claims(item: Json) -> set[str]:
    """Return the clusters that a resource's tags and metadata name."""
    tags = (text.partition("=") for text in item.get("tags") or ())
    named = {value for key, _, value in tags if key == _KEY}
    return (named | {(item.get("metadata") or {}).get(_KEY, "")}) - {""}


def is_tagged(item: Json, cluster: Cluster) -> bool:
    return cluster.infra_id in claims(item)


def owns_server(server: Json, cluster: Cluster) -> bool:
    if claims(server):
        return is_tagged(server, cluster)
    return bool(cluster.infra_id) and (server.get("name") or "").startswith(f"{cluster.infra_id}-")


def owns_floating_ip(ip: Json, cluster: Cluster) -> bool:
    """Whether it is surely the cluster's. What passes may be offered for release."""
    if ip["floating_ip_address"] in (cluster.api_floating_ip, cluster.ingress_floating_ip):
        return False
    if ip.get("port_forwardings"):  # it has no port, and yet somebody uses it
        return False
    if claims(ip):
        return is_tagged(ip, cluster)
    return bool(cluster.infra_id) and ip.get("description") == f"{cluster.infra_id}-bootstrap-fip"
