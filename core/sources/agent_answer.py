"""Reads the answer of the agent-based installer's API. It holds secrets, so fields are picked."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from bootmedic.core.model.agent import AgentHost, AgentReport, ApiState, Validation, canonical_mac
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.host import Role, canonical_address, parse_ip
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.hosts.site import in_machine_network

_MOST_HOSTS = 1000
_MOST_INTERFACES = 256
_MOST_ADDRESSES = 4
_MOST_VALIDATIONS = 200
_LONGEST_MESSAGE = 16 << 10
_IDENTIFIER = re.compile(r"[a-z0-9][a-z0-9-]{0,79}")
_HOSTS_OWN_NETWORK = re.compile(r"cni-podman|podman|virbr|docker|ovn-k8s")
_ROLES = {
    "master": Role.MASTER,
    "arbiter": Role.MASTER,
    "bootstrap": Role.MASTER,
    "worker": Role.WORKER,
}


def read_clusters(asked: AgentReport, body: bytes, cluster: Cluster) -> AgentReport:
    """Complete a report from the API's list of clusters."""
    listed = _json(body)
    if not isinstance(listed.value, list) or not all(each["status"].text for each in listed):
        return replace(asked, detail="the answer is not a list of clusters")
    if not listed:
        return replace(asked, state=ApiState.NO_CLUSTER, detail="it has no cluster yet")
    own = next((each for each in listed if _is_of(each, cluster)), None)
    if own is None:
        return replace(asked, state=ApiState.OTHER_CLUSTER, detail="it serves another cluster")
    hosts = [_host(each, cluster) for each in list(own["hosts"])[:_MOST_HOSTS] if each.mapping]
    # An address that two hosts report is a virtual one, or a management port's: it names neither.
    holders = Counter(address for host in hosts for address in host.addresses)
    validations, passed = _validations(own)
    return replace(
        asked,
        state=ApiState.ANSWERED,
        created_at=_time(own["created_at"]),
        status=_identifier(own["status"]),
        status_info=_message(own["status_info"]),
        validations=validations,
        validations_passed=passed,
        hosts=tuple(
            replace(h, addresses=tuple(a for a in h.addresses if holders[a] == 1)[:_MOST_ADDRESSES])
            for h in sorted(hosts, key=lambda host: (host.hostname, host.id))
        ),
    )


def _is_of(listed: Data, cluster: Cluster) -> bool:
    name, base = listed["name"].text.lower(), listed["base_dns_domain"].text.lower()
    if cluster.domain and name and base:
        return f"{name}.{base}".rstrip(".") == cluster.domain.lower().rstrip(".")
    return not (cluster.name and name) or name == cluster.name.lower()


def _host(host: Data, cluster: Cluster) -> AgentHost:
    inventory, progress = _json(host["inventory"].text), host["progress"]
    interfaces = [
        each
        for each in list(inventory["interfaces"])[:_MOST_INTERFACES]
        if not _HOSTS_OWN_NETWORK.match(each["name"].text)
    ]
    macs = (canonical_mac(each["mac_address"].text) for each in interfaces)
    addresses = dict.fromkeys(address for each in interfaces for address in _addresses(each))
    validations, passed = _validations(host)
    return AgentHost(
        id=_identifier(host["id"]),
        status=_identifier(host["status"]),
        status_info=_message(host["status_info"]),
        hostname=host["requested_hostname"].word or inventory["hostname"].word or "",
        role=_ROLES.get(host["role"].text) or _ROLES.get(host["suggested_role"].text),
        macs=tuple(dict.fromkeys(filter(None, macs))),
        addresses=tuple(sorted(addresses, key=lambda a: not in_machine_network(cluster, a))),
        registered_at=_time(host["registered_at"]) or _time(host["created_at"]),
        stage=_message(progress["current_stage"]),
        stage_info=_message(progress["progress_info"]),
        stage_overdue=progress["stage_timed_out"].value is True,
        validations=validations,
        validations_passed=passed,
    )


def _addresses(interface: Data) -> Iterator[str]:
    """Yield those that may be dialled. A host could name this computer, or a metadata service."""
    for cidr in (*interface["ipv4_addresses"], *interface["ipv6_addresses"]):
        address = canonical_address(cidr.text.partition("/")[0]) or ""
        ip = parse_ip(address)
        if ip is None or "%" in address or getattr(ip, "ipv4_mapped", None):
            continue
        if not (ip.is_loopback or ip.is_link_local or ip.is_reserved):
            yield address


def _validations(owner: Data) -> tuple[tuple[Validation, ...], int]:
    """Return the validations that have not passed, and the number that have."""
    listed = [
        Validation(
            _identifier(each["id"]),
            _identifier(Data(category)),
            _identifier(each["status"]),
            _message(each["message"]),
        )
        for category, group in _json(owner["validations_info"].text).items()
        for each in group
        if each["status"].text != "disabled"
    ]
    others = sorted(
        (each for each in listed if each.status != "success"), key=lambda v: (not v.failed, v.id)
    )
    return tuple(others[:_MOST_VALIDATIONS]), len(listed) - len(others)


def _json(text: str | bytes) -> Data:
    try:
        return Data(json.loads(text))
    except (ValueError, RecursionError):
        return Data()


def _identifier(value: Data) -> str:
    return value.text if _IDENTIFIER.fullmatch(value.text) else "unknown"


def _message(value: Data) -> str:
    """Return it whole or not at all, since the redactor may not know a part of a secret."""
    return value.text.strip() if len(value.text) <= _LONGEST_MESSAGE else "(too long to show)"


def _time(value: Data) -> datetime | None:
    try:
        time = datetime.fromisoformat(value.text)
    except ValueError:
        return None
    # The service writes a time that is not set as the year 1.
    return time.replace(tzinfo=time.tzinfo or UTC) if 2000 < time.year < 9000 else None
