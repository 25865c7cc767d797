"""Hosts in the objects that a Cluster API install dumps."""

import re
from collections.abc import Iterator

from bootmedic.core.model.host import Address, Host, Role, Scope
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.hosts.site import Site, in_machine_network

# The kind is only in the file's name. A provider's own object is read as well as the Machine,
# which copies its addresses late: IBM Cloud's floating IP is added just before both are dumped.
_MACHINE_FILE = re.compile(r"([A-Za-z]*)Machine-openshift-cluster-api-guests-(.+)\.yaml")
_ADDRESS_LINE = re.compile(r"[ -]*address:.*")  # cut, 192.0.2.10 would read as 192.0.2.1
_SCOPES = {"ExternalIP": Scope.PUBLIC, "InternalIP": Scope.PRIVATE}


def machines(site: Site) -> Iterator[Host]:
    matches = filter(None, map(_MACHINE_FILE.fullmatch, site.files.names(names.CLUSTER_API)))
    complete = set()
    for match in sorted(matches, key=lambda match: bool(match[1])):
        full_name = Data(match[2]).word
        if full_name is None:
            continue
        file = f"{names.CLUSTER_API}/{match[0]}"
        if site.cluster.infra_id and not full_name.startswith(f"{site.cluster.infra_id}-"):
            site.files.warn(
                names.CLUSTER_API, "holds another cluster's machines; they are left out"
            )
            continue
        machine = site.files.yaml(file, unfinished=_ADDRESS_LINE)
        addresses = list(_addresses(site, machine, file))
        if addresses:
            complete.add(full_name)
        elif machine and not machine["status"] and full_name not in complete:
            site.files.warn(file, "is cut short: it has no status")
        role = role_by_name(full_name.removeprefix(site.cluster.infra_id or ""))
        if role is Role.BOOTSTRAP:
            addresses += site.balancer_to_bootstrap()
        instance_id = Data(machine["spec"]["providerID"].text.rpartition("/")[2]).word
        yield site.named_host(full_name, role, addresses, instance_id)


def role_by_name(name: str) -> Role:
    if name.endswith("bootstrap"):
        return Role.BOOTSTRAP
    return Role.MASTER if re.search(r"(master|control-?plane)(-\w+)*$", name) else Role.WORKER


def _addresses(site: Site, machine: Data, file: str) -> Iterator[Address]:
    for entry in machine["status"]["addresses"]:
        scope = _SCOPES.get(entry["type"].text)
        if scope is None:  # a DNS name that only the cloud's own resolver knows
            continue
        if site.platform.all_addresses_external:
            inside = in_machine_network(site.cluster, entry["address"].text)
            scope = Scope.PRIVATE if inside else Scope.UNKNOWN
        yield from site.addresses([entry["address"]], scope, file)
