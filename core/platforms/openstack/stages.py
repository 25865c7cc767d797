"""The stages of a path through Neutron, and the advice for each."""

import shlex

from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.paths.flow import UNREAD, Flow, Outcome, blocked, passed, unknown
from bootmedic.core.platforms.paths.groups import GROUPS, JUMP_GROUPS
from bootmedic.core.platforms.paths.stage import Advice, Block, NewRule, PathModel, Stage


def _rule_command(snapshot: Snapshot, rule: NewRule) -> str:
    way, family = "egress" if rule.outbound else "ingress", "IPv6" if ":" in rule.cidr else "IPv4"
    return (
        f"openstack security group rule create --{way} --protocol tcp --dst-port {rule.port} "
        f"--ethertype {family} --remote-ip {shlex.join([rule.cidr, rule.group])}"
    )


def _floating_ip(flow: Flow) -> Outcome:
    binding, port = flow.to.binding, flow.to.interface.id
    if (flow.subnet and flow.subnet.external) or binding.public == binding.address:
        return passed(f"none is needed: {binding.address} is reached as it is")
    known = next((ip for ip in flow.facts.floating_ips or () if ip.address == binding.public), None)
    if known and known.fault:
        return blocked(f"{known.address}: {known.fault}", known.id)
    if binding.public:
        return passed(f"{binding.public} is attached", *([known.id] if known else []))
    if flow.facts.floating_ips is None or flow.subnet is None:
        return UNREAD
    if flow.subnet.maybe_external:
        return unknown(f"none is attached to port {port}, but a provider network needs none", port)
    return blocked(f"none is attached to port {port}", port)


def _advise_on_floating_ip(block: Block) -> Advice:
    return Advice(
        "floating-ip-missing",
        "it has no working floating IP",
        "A fixed address is reached only from inside the project's network. The installer "
        "attaches the floating IP last, so it is missing after an earlier failure.",
        f"Attach a floating IP to the server. Or go around it. {block.use_a_jump}",
        f"openstack server add floating ip {shlex.quote(block.host.instance_id or '')} ADDRESS",
    )


def _router(flow: Flow) -> Outcome:
    subnet, public = flow.to.binding.subnet, flow.to.binding.public
    if flow.subnet and flow.subnet.external:
        return passed("none is needed on a provider network")
    if flow.facts.routers is None or not subnet:
        return UNREAD
    has_floating_ip = public not in (None, flow.to.binding.address)
    if flow.subnet and flow.subnet.maybe_external and not has_floating_ip:
        detail = f"none leads out of subnet {subnet}, which is right if it is on a provider network"
        return unknown(detail, subnet)
    routers = [router for router in flow.facts.routers if subnet in router.subnets]
    if not routers:
        return blocked(f"no router has an interface in subnet {subnet}", subnet)
    used = {ip.router for ip in flow.facts.floating_ips or () if ip.address == public}
    router = min(routers, key=lambda r: (r.id not in used, not r.external_network, bool(r.fault)))
    if not router.external_network:
        return blocked(f"router {router.id} has no external gateway", router.id)
    if router.fault:
        return blocked(f"router {router.id}: {router.fault}", router.id)
    return passed(f"{router.name or router.id} joins the subnet to the outside", router.id)


def _advise_on_router(block: Block) -> Advice:
    return Advice(
        "router-not-connected",
        "no router joins its subnet to the outside",
        "A floating IP works only through a router that is up, has an interface in the subnet "
        "and has a gateway on the external network. The hosts cannot pull images without it "
        "either.",
        "Give the router its missing interface (`openstack router add subnet`) or gateway "
        "(`openstack router set --external-gateway`), and enable it.",
        "openstack router list --long",
    )


def _port(flow: Flow) -> Outcome:
    port = flow.to.interface
    if port.fault:
        return blocked(f"port {port.id}: {port.fault}", port.id)
    return passed(f"port {port.id} is up", port.id)


def _advise_on_port(block: Block) -> Advice:
    return Advice(
        "port-down",
        "its network port is down",
        "The server runs, but Neutron passes no packets on its port.",
        "Enable the port. If it failed to bind, ask the cloud's administrator.",
        f"openstack port set --enable {shlex.quote(block.resource)}",
        actions=(),
    )


PATHS = PathModel(
    from_outside=(
        Stage(
            "floating-ip", "Floating IP", _floating_ip, _advise_on_floating_ip, gives_address=True
        ),
        Stage("router", "Router", _router, _advise_on_router, suspect="the router"),
    ),
    from_jump=(JUMP_GROUPS,),
    always=(Stage("port", "Port", _port, _advise_on_port), GROUPS),
    rule_command=_rule_command,
    groups_only_allow=True,
    public_is_internet=False,  # floating IPs are often in private ranges, and so are their users
)
