"""What each blocked step of a path is called, and what to do about it."""

import shlex
from dataclasses import dataclass

from bootmedic.core.diagnosis import phrases
from bootmedic.core.model.finding import Action
from bootmedic.core.model.host import Host
from bootmedic.core.model.path import Path, PathStage, PathStep
from bootmedic.core.model.snapshot import Snapshot

_USE_A_JUMP = "Reach the host through a jump host inside its network."


@dataclass(frozen=True, slots=True)
class Advice:
    id: str
    why: str
    explanation: str
    next_step: str
    command: str = ""
    actions: tuple[Action, ...] = (Action.SET_JUMP,)


def advice_for(snapshot: Snapshot, host: Host, path: Path, step: PathStep) -> Advice:
    first = step.resources[0] if step.resources else ""
    jump = _USE_A_JUMP + phrases.bastion_hint(snapshot)

    def aws(*words: str) -> str:
        return shlex.join(["aws", "ec2", *words, "--region", snapshot.cluster.region or "REGION"])

    if step.gate in (PathStage.GROUPS, PathStage.JUMP_GROUPS):
        return _closed_group(snapshot, path, step)
    if step.gate in (PathStage.ACL, PathStage.JUMP_ACL):
        return Advice(
            "network-acl-closed",
            "a network ACL is closed",
            "A network ACL tries its rules in order, and keeps no state: it must pass the request "
            "one way and the replies the other.",
            f"Others may share {first}, so ask its owner for a rule that comes before the denial. "
            f"Or go around it. {jump}",
            aws("describe-network-acls", "--network-acl-ids", first),
        )
    if step.gate is PathStage.ROUTE:
        gone = len(step.resources) > 2
        return Advice(
            "route-blackhole" if gone else "subnet-not-public",
            "its route leads to something that is gone" if gone else "its subnet is private",
            "Replies from the host have no way back to you. Only a route to an internet gateway "
            "makes a subnet public; without one, a public address and open rules do not help.",
            f"Ask the owner of {first} to replace that route. {jump}" if gone else jump,
            aws("describe-route-tables", "--route-table-ids", first),
        )
    return {
        PathStage.GATEWAY: Advice(
            "internet-gateway-missing",
            "its VPC has no internet gateway",
            "Nothing from the Internet can enter a VPC that has no internet gateway attached.",
            f"Ask the owner of {first} to attach one, or connect the VPN that leads there.",
        ),
        PathStage.PUBLIC_ADDRESS: Advice(
            "no-public-address",
            "it has no public address",
            "The subnet is public, but the instance was launched without a public address.",
            f"Associate an Elastic IP with {first}. Or go around it. {jump}",
        ),
        PathStage.FLOATING_IP: Advice(
            "floating-ip-missing",
            "it has no working floating IP",
            "A fixed address is reached only from inside the project's network. The installer "
            "attaches the floating IP last, so it is missing after an earlier failure.",
            f"Attach a floating IP to the server. Or go around it. {jump}",
            shlex.join(
                ["openstack", "server", "add", "floating", "ip", host.instance_id or "", "ADDRESS"]
            ),
        ),
        PathStage.ROUTER: Advice(
            "router-not-connected",
            "no router joins its subnet to the outside",
            "A floating IP works only through a router that is up, has an interface in the subnet "
            "and has a gateway on the external network. The hosts cannot pull images without it "
            "either.",
            "Give the router its missing interface (`openstack router add subnet`) or gateway "
            "(`openstack router set --external-gateway`), and enable it.",
            "openstack router list --long",
        ),
        PathStage.PORT: Advice(
            "port-down",
            "its network port is down",
            "The server runs, but Neutron passes no packets on its port.",
            "Enable the port. If it failed to bind, ask the cloud's administrator.",
            shlex.join(["openstack", "port", "set", "--enable", first]),
            (),
        ),
    }[step.gate]


def _closed_group(snapshot: Snapshot, path: Path, step: PathStep) -> Advice:
    outbound = step.gate is PathStage.JUMP_GROUPS
    peer = path.address if outbound else path.source
    group = step.resources[0] if step.resources else None
    sender = path.origin or "this computer"
    way = f"to {path.host}" if outbound else f"from {sender}"
    return Advice(
        "security-group-closed",
        f"{sender}'s security groups do not let port {path.port} out"
        if outbound
        else f"its security groups do not admit port {path.port}",
        f"No rule in any of the groups allows port {path.port} {way}. Rules only allow, so their "
        "order means nothing.",
        f"Add a rule for port {path.port} {way} alone, and remove it when you are done.",
        rule_command(snapshot, group, peer, path.port, outbound=outbound) if group else "",
        () if peer or path.origin else (Action.SET_SOURCE_IP,),
    )


def single(address: str) -> str:
    return f"{address}/{128 if ':' in address else 32}"


def rule_command(
    snapshot: Snapshot, group: str, peer: str | None, port: int, *, outbound: bool = False
) -> str:
    cidr, v6 = single(peer or "YOUR-ADDRESS"), ":" in (peer or "")
    way = "egress" if outbound else "ingress"
    if snapshot.cluster.platform == "aws":
        ranges = f"Ipv6Ranges=[{{CidrIpv6={cidr}}}]" if v6 else f"IpRanges=[{{CidrIp={cidr}}}]"
        words = ["aws", "ec2", f"authorize-security-group-{way}", "--group-id", group]
        words += ["--region", snapshot.cluster.region or "REGION", "--ip-permissions"]
        return shlex.join([*words, f"IpProtocol=tcp,FromPort={port},ToPort={port},{ranges}"])
    words = ["openstack", "security", "group", "rule", "create", f"--{way}", "--protocol", "tcp"]
    words += ["--dst-port", str(port), "--ethertype", "IPv6" if v6 else "IPv4"]
    return shlex.join([*words, "--remote-ip", cidr, group])
