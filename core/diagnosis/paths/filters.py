"""Security groups only allow and have no order; ACLs are ordered and stateless."""

import ipaddress
from collections.abc import Iterable, Sequence

from bootmedic.core.diagnosis.paths.senders import AddressSet, Answer, Ip, holds
from bootmedic.core.diagnosis.paths.trip import (
    Flow,
    FlowEndpoint,
    blocked,
    passage_of,
    passed,
    unknown,
    unread,
)
from bootmedic.core.model.cloud import Acl, Group, Rule
from bootmedic.core.model.path import PathResult, PathStage, PathStep
from bootmedic.core.wording import listing

Ports = tuple[int, int]
_ANY_CLIENTS_PORTS = (1024, 65535)  # a NAT on the way may pick any
_LINUX_CLIENT_PORTS = (32768, 60999)


def groups_admit(trip: Flow) -> PathStep:
    step = _groups(
        trip, PathStage.GROUPS, trip.to, trip.senders, (trip.port, trip.port), outbound=False
    )
    stateless = any(not group.stateful for group in _groups_of(trip, trip.to) or ())
    if stateless and step.passage is not PathResult.BLOCKED:
        back = _groups(
            trip, PathStage.GROUPS, trip.to, trip.senders, _client_ports(trip), outbound=True
        )
        return step if back.passage is PathResult.PASSED else back
    return step


def groups_let_out(trip: Flow) -> PathStep:
    assert trip.jump is not None
    ports = (trip.port, trip.port)
    return _groups(trip, PathStage.JUMP_GROUPS, trip.jump, _receiver(trip), ports, outbound=True)


def acl_admits(trip: Flow) -> PathStep:
    return _acl(trip, PathStage.ACL, trip.to, trip.senders, request_leaves=False)


def acl_lets_out(trip: Flow) -> PathStep:
    assert trip.jump is not None
    return _acl(trip, PathStage.JUMP_ACL, trip.jump, _receiver(trip), request_leaves=True)


def _receiver(trip: Flow) -> AddressSet:
    return AddressSet.exactly(ipaddress.ip_address(trip.to.binding.address))


def _client_ports(trip: Flow) -> Ports:
    return _LINUX_CLIENT_PORTS if trip.jump else _ANY_CLIENTS_PORTS


def _covers(rule: Rule, port: int) -> bool:
    return rule.protocol == "all" or (
        rule.protocol == "tcp" and rule.first_port <= port <= rule.last_port
    )


def _port_samples(rules: Iterable[Rule], ports: Ports) -> list[int]:
    edges = {edge for rule in rules for edge in (rule.first_port, rule.last_port + 1)}
    return sorted({ports[0], *(edge for edge in edges if ports[0] <= edge <= ports[1])})


def _traffic(ports: Ports, peers: AddressSet, outbound: bool) -> str:
    what = f"port {ports[0]}" if ports[0] == ports[1] else f"replies (ports {ports[0]}-{ports[1]})"
    return f"{what} {'to' if outbound else 'from'} {peers}"


def _groups_of(trip: Flow, end: FlowEndpoint) -> list[Group] | None:
    ids = end.interface.groups
    if ids is None or trip.facts.groups is None:
        return None
    return sorted((g for g in trip.facts.groups if g.id in ids), key=lambda g: (not g.own, g.id))


def _groups(
    trip: Flow,
    gate: PathStage,
    end: FlowEndpoint,
    peers: AddressSet,
    ports: Ports,
    *,
    outbound: bool,
) -> PathStep:
    if not end.interface.filtered:
        return passed(gate, "port security is off, so no group applies")
    if (groups := _groups_of(trip, end)) is None:
        return unread(gate)
    all_read = len(groups) == len(set(end.interface.groups or ()))
    ids = [group.id for group in groups]
    rules = [(group, rule) for group in groups for rule in group.rules if rule.outbound == outbound]
    other = trip.to if end is trip.jump else trip.jump
    cidrs = [c for _, r in rules for c in (r.cidr, *(trip.address_list(r.address_list) or ()))]
    allowing: dict[str, str] = {}

    def allows(ip: Ip, port: int) -> Answer:
        verdicts = [(g, r, _names(trip, r, ip, other)) for g, r in rules if _covers(r, port)]
        for group, rule, verdict in verdicts:
            if verdict:
                allowing.setdefault(group.id, _peer(rule))
                return True
        return False if all_read and all(verdict is False for *_, verdict in verdicts) else None

    answers = {
        answer
        for port in _port_samples((rule for _, rule in rules), ports)
        for answer in peers.answers(cidrs, lambda ip, port=port: allows(ip, port))  # type: ignore[misc]
    }
    traffic = _traffic(ports, peers, outbound)
    if (passage := passage_of(answers)) is PathResult.PASSED:
        group_id = min(allowing)
        return passed(gate, f"{group_id} allows {traffic} ({allowing[group_id]})", group_id)
    only = sorted({_peer(rule) for _, rule in rules if _covers(rule, ports[0])})
    allowed = f"; it is allowed only for {listing(only, 3)}" if only else ""
    if passage is PathResult.BLOCKED:
        where = f"no rule of {listing(ids, 3, 'or')}" if ids else "there is no group, so nothing"
        return blocked(gate, f"{where} allows {traffic}{allowed}", *ids)
    if None in answers:
        return unknown(gate, "a group or an address list could not be read", *ids)
    detail = f"it depends on the sender{allowed}"
    return unknown(gate, detail, *ids, needs_source=peers.address is None)


def _names(trip: Flow, rule: Rule, ip: Ip, other: FlowEndpoint | None) -> Answer:
    """Whether the rule's peer is this address, which is `other`'s if that is a machine here."""
    if rule.ip_version not in (None, ip.version):
        return False
    if rule.group:
        if other is None:
            return False
        return None if other.interface.groups is None else rule.group in other.interface.groups
    if rule.address_list:
        cidrs = trip.address_list(rule.address_list)
        return None if cidrs is None else any(holds(cidr, ip) for cidr in cidrs)
    return rule.cidr is None or holds(rule.cidr, ip)


def _peer(rule: Rule) -> str:
    return (
        rule.cidr or rule.address_list or (f"members of {rule.group}" if rule.group else "anybody")
    )


def _acl(
    trip: Flow, gate: PathStage, end: FlowEndpoint, peers: AddressSet, *, request_leaves: bool
) -> PathStep:
    if trip.jump and trip.jump.binding.subnet == trip.to.binding.subnet is not None:
        return passed(gate, "none applies within one subnet")
    acl = next((acl for acl in trip.facts.acls or () if end.binding.subnet in acl.subnets), None)
    if acl is None:
        return unread(gate)
    steps = [
        _acl_one_way(gate, acl, peers, (trip.port, trip.port), request_leaves),
        _acl_one_way(gate, acl, peers, _client_ports(trip), not request_leaves),
    ]
    for passage in (PathResult.BLOCKED, PathResult.UNKNOWN):
        if worst := next((step for step in steps if step.passage is passage), None):
            return worst
    return passed(gate, f"{acl.id} allows port {trip.port} and its replies", acl.id)


def _acl_one_way(
    gate: PathStage, acl: Acl, peers: AddressSet, ports: Ports, outbound: bool
) -> PathStep:
    rules = sorted((r for r in acl.rules if r.outbound == outbound), key=lambda rule: rule.number)
    denying: set[int] = set()

    def allows(ip: Ip, port: int) -> bool:
        rule = next((r for r in rules if _covers(r, port) and holds(r.cidr, ip)), None)
        if rule and not rule.allow:
            denying.add(rule.number)
        return bool(rule and rule.allow)

    cidrs = [rule.cidr for rule in rules]
    by_port = [
        peers.answers(cidrs, lambda ip, port=port: allows(ip, port))  # type: ignore[misc]
        for port in _port_samples(rules, ports)
    ]
    passage, traffic = passage_of(set().union(*by_port)), _traffic(ports, peers, outbound)
    if passage is PathResult.PASSED:
        return passed(gate, f"{acl.id} allows {traffic}", acl.id)
    if passage is PathResult.BLOCKED:
        return blocked(gate, f"{_denial(denying, acl, outbound)} {traffic}", acl.id)
    by_sender = any(len(answers) > 1 for answers in by_port)
    which = "for some senders only" if by_sender else "on some of those ports only"
    return unknown(gate, f"{acl.id} allows {traffic} {which}", acl.id, needs_source=by_sender)


def _denial(numbers: Iterable[int], acl: Acl, outbound: bool) -> str:
    way = "outbound" if outbound else "inbound"
    own: Sequence[str] = [str(n) for n in sorted(numbers) if n < 32767]  # 32767 is the catch-all
    if own:
        return f"{way} rule {listing(own, 3, 'or')} of {acl.id} denies"
    return f"no {way} rule of {acl.id} allows"
