"""Whether packets find the machine at all, and its replies the way back."""

from bootmedic.core.diagnosis.paths.senders import Answer, Ip, network
from bootmedic.core.diagnosis.paths.trip import (
    Flow,
    blocked,
    passage_of,
    passed,
    unknown,
    unread,
)
from bootmedic.core.model.cloud import Power, Route, RouteTable, Target
from bootmedic.core.model.path import PathResult, PathStage, PathStep


def power(trip: Flow) -> PathStep:
    machine = trip.to.machine
    detail = f"{machine.id} is {(machine.status or machine.power).lower()}"
    if machine.power is Power.RUNNING:
        return passed(PathStage.POWER, detail, machine.id)
    if machine.power is Power.UNKNOWN:
        return unknown(PathStage.POWER, detail, machine.id)
    return blocked(
        PathStage.POWER, detail + (f": {machine.fault}" if machine.fault else ""), machine.id
    )


def public_address(trip: Flow) -> PathStep:
    if address := trip.to.binding.public:
        return passed(PathStage.PUBLIC_ADDRESS, address)
    return blocked(PathStage.PUBLIC_ADDRESS, f"{trip.to.machine.id} has none", trip.to.machine.id)


def route_table_of(trip: Flow) -> RouteTable | None:
    tables, end = trip.facts.route_tables or (), trip.to
    own = (table for table in tables if end.binding.subnet in table.subnets)
    main = (table for table in tables if table.main and table.network == end.interface.network)
    return next(own, None) or next(main, None)


def route_back(trip: Flow) -> PathStep:
    """Replies follow the subnet's routes, and only an internet gateway takes them back."""
    if not trip.to.binding.subnet or (table := route_table_of(trip)) is None:
        return unread(PathStage.ROUTE)
    # A gateway endpoint's list holds one service's addresses, and never a user's.
    routes = [r for r in table.routes if not (r.address_list and r.target.startswith("vpce-"))]
    if any(r.address_list and trip.address_list(r.address_list) is None for r in routes):
        return unknown(PathStage.ROUTE, f"a prefix list of {table.id} could not be read", table.id)
    entries = [(c, r) for r in routes for c in trip.address_list(r.address_list) or (r.cidr,)]
    taken: list[tuple[int, Route | None]] = []

    def leads_back(ip: Ip) -> Answer:
        fitting = [(n.prefixlen, r) for c, r in entries if (n := network(c)) and ip in n]
        length, route = max(fitting, key=lambda e: (e[0], not e[1].address_list), default=(0, None))
        taken.append((length, route))
        if route is None or route.blackhole:
            return False
        return None if route.kind is Target.OTHER else route.kind is Target.INTERNET

    answers = trip.senders.answers([cidr for cidr, _ in entries], leads_back)
    route = min(taken, key=lambda entry: entry[0], default=(0, None))[1]
    subnet = trip.to.binding.subnet or "the subnet"
    implied = "" if subnet in table.subnets else "the main table, "
    whose = f"{table.id} ({implied}used by {subnet})"
    ids = (table.id, subnet)
    if len(answers) > 1:
        detail = f"{whose} has an internet gateway for some senders only"
        return unknown(PathStage.ROUTE, detail, *ids, needs_source=True)
    if route is None:
        return blocked(PathStage.ROUTE, f"{whose} has no route back to {trip.senders}", *ids)
    sends = f"{whose} sends {route.cidr or route.address_list} to {route.target}"
    if route.blackhole:
        return blocked(PathStage.ROUTE, f"{sends}, which is gone: a blackhole", *ids, route.target)
    if (passage := passage_of(answers)) is PathResult.BLOCKED:
        return blocked(PathStage.ROUTE, f"{sends}, which lets nothing in", *ids)
    return PathStep(PathStage.ROUTE, passage, sends, ids)


def internet_gateway(trip: Flow) -> PathStep:
    vpc = trip.to.interface.network
    if trip.facts.gateways is None or vpc is None:
        return unread(PathStage.GATEWAY)
    gateway = next((g for g in trip.facts.gateways if g.network == vpc), None)
    if gateway is None:
        return blocked(PathStage.GATEWAY, f"none is attached to {vpc}", vpc)
    if (subnet := trip.subnet(trip.to)) and subnet.public_block:
        detail = (
            f"VPC Block Public Access is set to {subnet.public_block}: {gateway.id} lets nothing "
            f"in, unless {subnet.id} or {vpc} has an exclusion"
        )
        return unknown(PathStage.GATEWAY, detail, gateway.id, subnet.id)
    return passed(PathStage.GATEWAY, f"{gateway.id} is attached to {vpc}", gateway.id)


def floating_ip(trip: Flow) -> PathStep:
    binding, port = trip.to.binding, trip.to.interface.id
    if _needs_no_router(trip):
        return passed(
            PathStage.FLOATING_IP, f"none is needed: {binding.address} is reached as it is"
        )
    known = next((ip for ip in trip.facts.floating_ips or () if ip.address == binding.public), None)
    if known and known.fault:
        return blocked(PathStage.FLOATING_IP, f"{known.address}: {known.fault}", known.id)
    if binding.public:
        return passed(
            PathStage.FLOATING_IP, f"{binding.public} is attached", *([known.id] if known else [])
        )
    if trip.facts.floating_ips is None or trip.subnet(trip.to) is None:
        return unread(PathStage.FLOATING_IP)
    return blocked(PathStage.FLOATING_IP, f"none is attached to port {port}", port)


def router_out(trip: Flow) -> PathStep:
    subnet = trip.to.binding.subnet or ""
    if (own := trip.subnet(trip.to)) and own.external:
        return passed(PathStage.ROUTER, "none is needed on a provider network")
    if trip.facts.routers is None or not subnet:
        return unread(PathStage.ROUTER)
    routers = [router for router in trip.facts.routers if subnet in router.subnets]
    if not routers:
        return blocked(PathStage.ROUTER, f"no router has an interface in subnet {subnet}", subnet)
    used = {
        ip.router for ip in trip.facts.floating_ips or () if ip.address == trip.to.binding.public
    }
    router = min(routers, key=lambda r: (r.id not in used, not r.external_network, bool(r.fault)))
    if not router.external_network:
        return blocked(PathStage.ROUTER, f"router {router.id} has no external gateway", router.id)
    if router.fault:
        return blocked(PathStage.ROUTER, f"router {router.id}: {router.fault}", router.id)
    return passed(
        PathStage.ROUTER, f"{router.name or router.id} joins the subnet to the outside", router.id
    )


def port_state(trip: Flow) -> PathStep:
    port = trip.to.interface
    if port.fault:
        return blocked(PathStage.PORT, f"port {port.id}: {port.fault}", port.id)
    return passed(PathStage.PORT, f"port {port.id} is up", port.id)


def route_inside(trip: Flow) -> PathStep:
    """For a sender that comes by the private address."""
    if trip.jump is None:
        return unknown(PathStage.ROUTE, "a VPN or another network leads here, which cannot be seen")
    if trip.jump.interface.network == trip.to.interface.network is not None:
        return passed(PathStage.ROUTE, "both are on one network")
    subnets = {trip.jump.binding.subnet, trip.to.binding.subnet}
    for router in trip.facts.routers or ():
        if subnets <= set(router.subnets) and not router.fault:
            return passed(PathStage.ROUTE, f"router {router.id} joins their subnets", router.id)
    return unknown(PathStage.ROUTE, "they are on different networks")


def _needs_no_router(trip: Flow) -> bool:
    subnet, binding = trip.subnet(trip.to), trip.to.binding
    return bool(subnet and subnet.external) or binding.public == binding.address
