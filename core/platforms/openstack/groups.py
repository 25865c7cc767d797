"""Neutron's security groups as neutral facts."""

import ipaddress

from bootmedic.core.model.cloud import Group, Rule
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.openstack.entry import Json
from bootmedic.core.platforms.openstack.ownership import is_tagged

_PROTOCOLS = {
    **dict.fromkeys(("", "0", "any", "ip"), "all"),
    **dict.fromkeys(("58", "icmpv6"), "ipv6-icmp"),
    "1": "icmp",
    "6": "tcp",
    "17": "udp",
    "132": "sctp",
}
_WITH_PORTS = ("tcp", "udp", "sctp")  # ICMP keeps its type and code in the same fields


def group(item: Json, cluster: Cluster) -> Group:
    return Group(
        item["id"],
        item.get("name") or "",
        tuple(map(rule, item["security_group_rules"])),
        stateful=item.get("stateful") is not False,
        own=is_tagged(item, cluster),
    )


def rule(item: Json) -> Rule:
    spelt = str(item.get("protocol") or "").lower()
    protocol = _PROTOCOLS.get(spelt, spelt)
    first = last = None
    if protocol in _WITH_PORTS:
        first, last = item.get("port_range_min"), item.get("port_range_max")
    version = 6 if item.get("ethertype") == "IPv6" else 4
    remote_group = item.get("remote_group_id") or None
    address_group = item.get("remote_address_group_id") or None
    cidr = None
    if not (remote_group or address_group):
        prefix = item.get("remote_ip_prefix") or ("::/0" if version == 6 else "0.0.0.0/0")
        cidr = str(ipaddress.ip_network(prefix, strict=False))
    return Rule(
        outbound=item["direction"] == "egress",
        protocol=protocol,
        first_port=int(first or 0),
        last_port=int(last or 65535),
        cidr=cidr,
        group=remote_group,
        address_list=address_group,
        ip_version=version,
        id=item["id"],
        description=item.get("description") or "",
    )
