"""Finds the cluster's instances, and the bastions that may lead to them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from ipaddress import ip_address, ip_network

from bootmedic.core.concurrency import spawn
from bootmedic.core.model.cloud import Binding, Interface, Machine, Power
from bootmedic.core.model.host import Role, natural_order, parse_ip
from bootmedic.core.platforms.api.protocol import Hints
from bootmedic.core.platforms.api.roles import named_like_a_bastion, role_of
from bootmedic.core.platforms.aws.marks import (
    INSTANCE_ID,
    UUID_TAG,
    Item,
    Marks,
    name_of,
    owned_by_a_cluster,
    tags_of,
    where,
)
from bootmedic.core.platforms.aws.survey_context import SurveyContext

MOST_BASTIONS = 4
_MOST_VALUES = 200  # that EC2 takes in one call's filters
_GLOBAL_UNICAST = ip_network("2000::/3")
_POWER = {
    "pending": Power.STARTING,
    "running": Power.RUNNING,
    "stopping": Power.STOPPED,
    "stopped": Power.STOPPED,
    "shutting-down": Power.DELETED,
    "terminated": Power.DELETED,
}


@dataclass(frozen=True, slots=True)
class Found:
    """The cluster's instances, and what they tell of the account."""

    machines: tuple[Machine, ...]
    networks: frozenset[str]
    tagged: bool
    owner: str  # the account's number


def searches(marks: Marks, hints: Hints) -> list[Item]:
    """Return the filters that find the machines. EC2 has no OR, so each is a call of its own."""
    alternatives = {
        "tag-key": marks.tag_keys,
        f"tag:{UUID_TAG}": [marks.uuid] if marks.uuid else [],
        # As a filter, an id that is gone is no error.
        "instance-id": sorted(set(filter(INSTANCE_ID.fullmatch, hints.machine_ids))),
        "ip-address": sorted({a for a in hints.public_addresses if parse_ip(a) and ":" not in a}),
    }
    return [
        where(name, values[first : first + _MOST_VALUES])
        for name, values in alternatives.items()
        for first in range(0, len(values), _MOST_VALUES)
    ]


def find_machines(ask: SurveyContext, hints: Hints) -> Found:
    """Find all the machines or fail: half a list would read as machines that are gone."""
    marks = ask.marks
    answers = [spawn(partial(_instances, ask, one), "aws") for one in searches(marks, hints)]
    instances = {one["InstanceId"]: one for answer in answers for one in ask.cancel.wait(answer)}
    machines, networks, tagged, owner = [], set(), False, ""
    for instance in instances.values():
        owned = marks.owns(instance)
        if not owned and owned_by_a_cluster(instance):
            continue  # a stale address that another cluster has now
        owner = instance["OwnerId"]
        tagged |= owned or any(key in tags_of(instance) for key in marks.tag_keys)
        role = role_of(name_of(instance), marks.infra_id)
        # Without the tag, a name that says nothing does not make a worker.
        machine = _machine(instance, role if owned or role is not Role.WORKER else None)
        hinted = machine.id in hints.machine_ids or machine.addresses & {*hints.public_addresses}
        if owned or hinted:
            machines.append(machine)
        if instance.get("VpcId"):
            networks.add(instance["VpcId"])
    machines.sort(key=lambda machine: (natural_order(machine.name), machine.id))
    return Found(tuple(machines), frozenset(networks), tagged, owner)


def find_neighbours(
    ask: SurveyContext, networks: Collection[str], known: Collection[str]
) -> list[Machine]:
    """Find the likeliest bastions, and untagged hosts whose names prove them the cluster's."""
    infra_id = ask.marks.infra_id
    members, bastions = [], []
    running = where("instance-state-name", ["running"])
    for instance in _instances(ask, where("vpc-id", networks), running):
        if instance["InstanceId"] in known or owned_by_a_cluster(instance):
            continue
        machine = _machine(instance, Role.JUMP)
        role = role_of(machine.name, infra_id)
        if machine.name.startswith(f"{infra_id}-") and role in (Role.BOOTSTRAP, Role.MASTER):
            members.append(replace(machine, role=role))
        elif any(binding.public for binding in machine.bindings):
            bastions.append(machine)
    return members + sorted(bastions, key=_promise)[:MOST_BASTIONS]


def _promise(bastion: Machine) -> tuple[object, ...]:
    ipv4 = any(binding.public and ":" not in binding.public for binding in bastion.bindings)
    return not named_like_a_bastion(bastion.name), not ipv4, natural_order(bastion.name), bastion.id


def _instances(ask: SurveyContext, *filters: Item) -> list[Item]:
    return [
        {**instance, "OwnerId": reservation.get("OwnerId", "")}
        for reservation in ask.describe("Instances", *filters)
        for instance in reservation.get("Instances", ())
    ]


def _machine(instance: Item, role: Role | None) -> Machine:
    status = instance["State"]["Name"]
    power = _POWER.get(status, Power.UNKNOWN)
    reason = instance.get("StateReason", {}).get("Message", "")
    cards = sorted(
        instance.get("NetworkInterfaces", ()),
        key=lambda card: card.get("Attachment", {}).get("DeviceIndex", 0),
    )
    return Machine(
        id=instance["InstanceId"],
        name=name_of(instance) or instance["InstanceId"],
        role=role,
        power=power,
        status=status,
        fault=reason if power in (Power.STOPPED, Power.DELETED) else "",
        # The addresses of a deleted machine may be another's by now.
        interfaces=() if power is Power.DELETED else tuple(_interface(c, instance) for c in cards),
    )


def _interface(card: Item, instance: Item) -> Interface:
    groups = card.get("Groups") or instance.get("SecurityGroups", ())
    state = card.get("Attachment", {}).get("Status", "attached")
    return Interface(
        id=card["NetworkInterfaceId"],
        network=card.get("VpcId") or instance.get("VpcId"),
        bindings=tuple(_bindings(card, instance)),
        groups=tuple(dict.fromkeys(group["GroupId"] for group in groups)),
        fault=f"it is {state}" if state.startswith("detach") else "",
    )


def _bindings(card: Item, instance: Item) -> Iterator[Binding]:
    """Yield each address once. EC2 repeats the primary one, not always with its public side."""
    public: dict[str, str | None] = {}
    for entry in (card, *card.get("PrivateIpAddresses", ())):
        if address := entry.get("PrivateIpAddress"):
            public[address] = entry.get("Association", {}).get("PublicIp") or public.get(address)
    if (primary := instance.get("PrivateIpAddress", "")) in public:
        public[primary] = instance.get("PublicIpAddress") or public[primary]
    for entry in card.get("Ipv6Addresses", ()):
        ip = ip_address(entry["Ipv6Address"])
        public[str(ip)] = str(ip) if ip in _GLOBAL_UNICAST else None
    for address, mapped in public.items():
        yield Binding(address, card.get("SubnetId"), mapped)
