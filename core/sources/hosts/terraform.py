"""Hosts in Terraform state files and stage outputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.host import Host, Role, Scope
from bootmedic.core.model.progress import Outcome, Phase
from bootmedic.core.platforms.registry import PLATFORMS
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.hosts.site import Site, in_machine_network

_PUBLIC, _PRIVATE = Scope.PUBLIC, Scope.PRIVATE
_BOOTSTRAP_STATE = "terraform.bootstrap.tfstate"
_BOOTSTRAP_OUTPUTS = "bootstrap.tfvars.json"


@dataclass(frozen=True)
class _Resource:
    module: str
    type: str
    name: str
    index: int | None
    attributes: Data

    @property
    def role(self) -> Role | None:
        # vSphere calls every machine `vm`, and leaves the role to the module or the stage.
        for label in (self.name, self.module if self.name == "vm" else ""):
            if "bootstrap" in label:
                return Role.BOOTSTRAP
            if "master" in label:
                return Role.MASTER
        return None


def stage_outputs(site: Site) -> Iterator[Host]:
    for file in filter(names.STAGE_OUTPUTS.fullmatch, site.files.names()):
        outputs = site.files.json(file)
        if outputs["bootstrap_ip"] or outputs["bootstrap_moid"]:
            scope = _bootstrap_scope(site, outputs["bootstrap_ip"].text)
            addresses = site.addresses([outputs["bootstrap_ip"]], scope, file)
            moid = outputs["bootstrap_moid"].word
            yield site.host("bootstrap", Role.BOOTSTRAP, addresses, instance_id=moid)
        if private := outputs["bootstrap_private_ip"]:
            addresses = site.addresses([private], _PRIVATE, file) + site.balancer_to_bootstrap()
            yield site.host("bootstrap", Role.BOOTSTRAP, addresses)
        for n, ip in enumerate(outputs["control_plane_ips"]):
            yield site.host(f"master-{n}", Role.MASTER, site.addresses([ip], _PRIVATE, file))
        for n, machine in enumerate(outputs["control_plane_moids"]):
            yield site.host(f"master-{n}", Role.MASTER, instance_id=machine.word)
        for n, interfaces in enumerate(outputs["control_plane_interfaces"]):
            addresses = site.addresses((nic["ip"] for nic in interfaces), Scope.UNKNOWN, file)
            yield site.host(f"master-{n}", Role.MASTER, addresses)


def _bootstrap_scope(site: Site, address: str) -> Scope:
    cluster = site.cluster
    if cluster.internal or in_machine_network(cluster, address):
        return _PRIVATE
    for resource in _resources(site.files.json(_BOOTSTRAP_STATE), "bootstrap"):
        host = _host(site, resource, _BOOTSTRAP_STATE)
        if host and host.scope_of(address) is _PRIVATE:
            return _PRIVATE
    return _PUBLIC if site.platform.public_bootstrap else Scope.UNKNOWN


def states(site: Site) -> Iterator[Host]:
    staged = site.cluster.kind is DirectoryKind.STAGED_TERRAFORM
    present = site.files.names()
    for file in filter(names.STAGE_STATE.fullmatch, present) if staged else [names.TERRAFORM_STATE]:
        state = site.files.json(file)
        resources = list(_resources(state, stage=file.split(".")[1]))
        hosts = [host for resource in resources if (host := _host(site, resource, file))]
        yield from hosts
        whole = any(isinstance(state[key].value, list) for key in ("resources", "modules"))
        if state and not whole and not site.files.warned_of(file):
            site.files.warn(file, "lists no resources")
        if whole and _bootstrap_was_destroyed(site, file, resources, hosts):
            yield replace(site.host("bootstrap", Role.BOOTSTRAP), removed=True)


def _bootstrap_was_destroyed(
    site: Site, file: str, resources: list[_Resource], hosts: list[Host]
) -> bool:
    """Whether the host was destroyed, and is not merely missing after a failed apply."""
    if file == _BOOTSTRAP_STATE:  # its outputs are written only after a successful apply
        return not resources and _BOOTSTRAP_OUTPUTS in site.files.names()
    progress = site.progress
    applied = progress.passed(Phase.INFRASTRUCTURE) or progress.outcome is Outcome.UNKNOWN
    left = any("bootstrap" in resource.module for resource in resources)
    only_masters = {host.role for host in hosts} == {Role.MASTER}
    return file == names.TERRAFORM_STATE and applied and only_masters and not left


def _host(site: Site, resource: _Resource, file: str) -> Host | None:
    role = resource.role
    # Any platform's, since the state may be all that is left of the directory.
    layouts = (platform.terraform.get(resource.type) for platform in PLATFORMS.values())
    if role is None or (layout := next(filter(None, layouts), None)) is None:
        return None
    addresses = [
        address
        for path, scope in layout.addresses.items()
        for address in site.addresses(_select(resource.attributes, path), scope, file)
    ]
    instance_id = resource.attributes[layout.instance_id].word
    if not addresses and not instance_id:
        return None
    split = re.search(r"_(\d{1,4})$", resource.name)  # master_conf_1
    number = int(split[1]) if split else resource.index or 0
    name = "bootstrap" if role is Role.BOOTSTRAP else f"master-{number}"
    return site.host(name, role, addresses, instance_id=instance_id)


def _resources(state: Data, stage: str) -> Iterator[_Resource]:
    for resource in state["resources"]:
        if resource["mode"].text != "data":
            for position, instance in enumerate(resource["instances"]):
                index = instance["index_key"].integer
                yield _Resource(
                    resource["module"].text or stage,
                    resource["type"].text,
                    resource["name"].text,
                    position if index is None else index,
                    instance["attributes"],
                )
    for module in state["modules"]:  # state version 3
        for key, resource in module["resources"].items():
            if match := re.fullmatch(r"(?!data\.)(\w+)\.([\w-]+)(?:\.(\d{1,4}))?", key):
                path = ".".join(part.text for part in module["path"])
                index = int(match[3]) if match[3] else None
                yield _Resource(path, match[1], match[2], index, resource["primary"]["attributes"])


def _select(attributes: Data, path: str) -> list[Data]:
    if "." in path:  # version 3 flattens nested attributes
        flat = re.compile(re.escape(path).replace(r"\*", r"\d+"))
        if found := [value for name, value in attributes.items() if flat.fullmatch(name)]:
            return found
    return attributes.select(path)
