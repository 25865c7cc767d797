"""Finds a host's machine and its senders in a snapshot, and walks each way there."""

import ipaddress
from collections.abc import Callable, Iterator
from dataclasses import replace

from bootmedic.core.diagnosis.paths import filters, routing
from bootmedic.core.diagnosis.paths.senders import AddressSet
from bootmedic.core.diagnosis.paths.trip import Flow, FlowEndpoint
from bootmedic.core.model.cloud import CloudFacts, Machine, Power, Target
from bootmedic.core.model.host import Host, Role, parse_ip
from bootmedic.core.model.path import Path, PathStep
from bootmedic.core.model.snapshot import Snapshot

Check = Callable[[Flow], PathStep]

# For each platform: what only a packet from outside meets, what only one from a jump meets, and
# what every packet meets.
_CHECKS: dict[str, tuple[tuple[Check, ...], tuple[Check, ...], tuple[Check, ...]]] = {
    "aws": (
        (routing.public_address, routing.route_back, routing.internet_gateway),
        (filters.groups_let_out, filters.acl_lets_out),
        (filters.acl_admits, filters.groups_admit),
    ),
    "openstack": (
        (routing.floating_ip, routing.router_out),
        (filters.groups_let_out,),
        (routing.port_state, filters.groups_admit),
    ),
}


def walk(trip: Flow) -> tuple[PathStep, ...]:
    from_outside, from_jump, always = _CHECKS[trip.facts.platform]
    way_in = (
        from_outside if trip.public else (*(from_jump if trip.jump else ()), routing.route_inside)
    )
    return tuple(check(trip) for check in (routing.power, *way_in, *always))


def paths_to(snapshot: Snapshot, name: str, port: int | None = None) -> list[Path]:
    """The way of the attempt that speaks for the host; and the direct one, if that could work."""
    host, reach = snapshot.rows[name]
    best = reach.best
    origin = best.route[-1] if best and best.route else None
    port = port or (best.port if best else 22)
    paths = [path_from(snapshot, host, origin, port, best.address if best else None)]
    if (
        origin
        and not reach.state.works
        and any(end.binding.public for end in _ends(snapshot, host))
    ):
        paths.append(path_from(snapshot, host, None, port))
    return [path for path in paths if path]


def path_from(
    snapshot: Snapshot, host: Host, origin: str | None, port: int, dialled: str | None = None
) -> Path | None:
    """None if the cloud does not know the host."""
    ends = list(_ends(snapshot, host))
    if not ends or (facts := snapshot.cloud_facts) is None or facts.platform not in _CHECKS:
        return None
    to = min(
        ends,
        key=lambda e: (dialled not in (e.binding.address, e.binding.public), not e.binding.public),
    )
    sender = snapshot.rows[origin][0] if origin in snapshot.rows else None
    own_ends = [end for end in _ends(snapshot, sender) if _version(end) == _version(to)]
    jump = min(own_ends, key=lambda e: e.interface.network != to.interface.network, default=None)
    if origin:
        public = dialled == to.binding.public and not (jump and dialled == to.binding.address)
    else:
        public = not (
            snapshot.on_network and (dialled == to.binding.address or not to.binding.public)
        )
    if public:
        source = (
            source_address(snapshot, _version(to)) if not origin else jump and jump.binding.public
        )
        jump = None
    else:
        source = jump.binding.address if jump else None
    trip = Flow(facts, to, port, _senders(facts, to, source or None, public), jump, public)
    address = (public and to.binding.public) or to.binding.address
    return Path(host.name, origin, address, port, walk(trip), trip.senders.address)


def source_address(snapshot: Snapshot, version: int) -> str | None:
    """This computer's address as the cloud sees it. A host reached over a VPN sees another."""
    machines = snapshot.cloud_facts.machines if snapshot.cloud_facts else None
    public = {binding.public for machine in machines or () for binding in machine.bindings}
    seen = (entry.source for entry in snapshot.seen_as if entry.dialled in public)
    candidates = (parse_ip(text or "") for text in (snapshot.source_ip, *seen))
    return next((str(ip) for ip in candidates if ip and ip.version == version), None)


def _senders(facts: CloudFacts, to: FlowEndpoint, source: str | None, public: bool) -> AddressSet:
    if source:
        return AddressSet.exactly(ipaddress.ip_address(source))
    own = [
        c
        for s in facts.subnets or ()
        if s.network == to.interface.network and not s.external
        for c in s.cidrs
    ]
    own += (
        route.cidr
        for table in facts.route_tables or ()
        for route in table.routes
        if table.network == to.interface.network and route.kind is Target.LOCAL and route.cidr
    )
    # OpenStack's floating addresses are often in private ranges, and so are their users.
    return AddressSet.outside(_version(to), own, internet=public and facts.platform == "aws")


def _version(end: FlowEndpoint) -> int:
    return 6 if ":" in end.binding.address else 4


def _ends(snapshot: Snapshot, host: Host | None) -> Iterator[FlowEndpoint]:
    if host is None:
        return
    machine = _behind_virtual_ip(snapshot) if host.last_resort else snapshot.machine_of(host)
    if machine is None:
        return
    for interface in machine.interfaces:
        for binding in interface.bindings:
            if parse_ip(binding.address):
                public = host.addresses[0].address if host.last_resort else binding.public
                yield FlowEndpoint(machine, interface, replace(binding, public=public))


def _behind_virtual_ip(snapshot: Snapshot) -> Machine | None:
    """Whichever control-plane machine holds it, the same groups apply."""
    machines = snapshot.cloud_facts.machines if snapshot.cloud_facts else None
    masters = (m for m in machines or () if m.role is Role.MASTER and m.power is Power.RUNNING)
    return next(masters, None)
