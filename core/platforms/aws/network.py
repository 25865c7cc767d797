"""EC2's network resources, as neutral facts."""

from collections.abc import Iterator
from dataclasses import replace

from bootmedic.core.model.cloud import Acl, Gateway, Group, Route, RouteTable, Rule, Subnet, Target
from bootmedic.core.platforms.aws.marks import Item, Marks, name_of

_PROTOCOLS = {"-1": "all", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
# A route to an instance also names its interface, so the order matters.
_TARGETS = {
    "NatGatewayId": Target.NAT,
    "EgressOnlyInternetGatewayId": Target.NAT,
    "InstanceId": Target.NAT,
    "GatewayId": Target.OTHER,
    "TransitGatewayId": Target.OTHER,
    "VpcPeeringConnectionId": Target.OTHER,
    "NetworkInterfaceId": Target.OTHER,
    "LocalGatewayId": Target.OTHER,
    "CarrierGatewayId": Target.OTHER,
    "CoreNetworkArn": Target.OTHER,
    "OdbNetworkArn": Target.OTHER,
    "IpAddress": Target.OTHER,
}


def subnet(item: Item) -> Subnet:
    ipv6 = [
        block["Ipv6CidrBlock"]
        for block in item.get("Ipv6CidrBlockAssociationSet", ())
        if block.get("Ipv6CidrBlockState", {}).get("State", "associated") == "associated"
    ]
    cidrs = tuple(filter(None, (item.get("CidrBlock"), *ipv6)))
    mode = item.get("BlockPublicAccessStates", {}).get("InternetGatewayBlockMode", "off")
    block = "" if mode == "off" else mode
    return Subnet(item["SubnetId"], item["VpcId"], name_of(item), cidrs, public_block=block)


def route_table(item: Item) -> RouteTable:
    ties = [
        tie
        for tie in item.get("Associations", ())
        if tie.get("AssociationState", {}).get("State", "associated").startswith("associat")
    ]
    return RouteTable(
        id=item["RouteTableId"],
        network=item["VpcId"],
        main=any(tie.get("Main") for tie in ties),
        subnets=tuple(tie["SubnetId"] for tie in ties if tie.get("SubnetId")),
        routes=tuple(map(_route, item.get("Routes", ()))),
    )


def _route(item: Item) -> Route:
    named = ((kind, item[field]) for field, kind in _TARGETS.items() if item.get(field))
    kind, target = next(named, (Target.OTHER, "an unknown target"))
    if target == "local":
        kind = Target.LOCAL
    elif target.startswith("igw-"):
        kind = Target.INTERNET
    return Route(
        kind,
        target,
        cidr=item.get("DestinationCidrBlock") or item.get("DestinationIpv6CidrBlock"),
        address_list=item.get("DestinationPrefixListId"),
        blackhole=item.get("State") == "blackhole",
    )


def gateway(item: Item) -> Gateway | None:
    for attachment in item.get("Attachments", ()):
        if attachment.get("State") in ("available", "attached"):
            return Gateway(item["InternetGatewayId"], attachment["VpcId"])
    return None


def acl(item: Item) -> Acl:
    rules = [
        replace(
            _rule(entry["Egress"], entry["Protocol"], entry.get("PortRange", {}), "From", "To"),
            cidr=entry.get("CidrBlock") or entry.get("Ipv6CidrBlock"),
            allow=entry["RuleAction"].lower() == "allow",
            number=entry["RuleNumber"],
        )
        for entry in item.get("Entries", ())
    ]
    return Acl(
        item["NetworkAclId"],
        tuple(tie["SubnetId"] for tie in item.get("Associations", ())),
        tuple(sorted(rules, key=lambda rule: (rule.outbound, rule.number))),
    )


def group(item: Item, marks: Marks) -> Group:
    rules = tuple(
        rule
        for field, outbound in (("IpPermissions", False), ("IpPermissionsEgress", True))
        for permission in item.get(field, ())
        for rule in _group_rules(permission, outbound)
    )
    name = name_of(item) or item.get("GroupName", "")  # Terraform generates the latter
    return Group(item["GroupId"], name, rules, own=marks.owns(item))


def _group_rules(permission: Item, outbound: bool) -> Iterator[Rule]:
    shared = _rule(outbound, permission["IpProtocol"], permission, "FromPort", "ToPort")
    for field in ("IpRanges", "Ipv6Ranges", "UserIdGroupPairs", "PrefixListIds"):
        for peer in permission.get(field, ()):
            yield replace(
                shared,
                cidr=peer.get("CidrIp") or peer.get("CidrIpv6"),
                group=peer.get("GroupId"),
                address_list=peer.get("PrefixListId"),
                description=peer.get("Description", ""),
            )


def _rule(outbound: bool, protocol: str, ports: Item, first: str, last: str) -> Rule:
    protocol = _PROTOCOLS.get(protocol, protocol.lower())
    # For ICMP the same fields hold a type and a code.
    if protocol in ("tcp", "udp") and ports.get(first, -1) >= 0:
        return Rule(outbound, protocol, ports[first], ports[last])
    return Rule(outbound, protocol)
