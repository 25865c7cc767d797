"""Builds the commands that inspect a host and that follow its logs."""

import ipaddress
import re
import shlex
from collections.abc import Iterator, Sequence

from bootmedic import resources
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.config import ConfigFacts
from bootmedic.core.model.host import Host, Role, Scope, canonical_address, parse_ip
from bootmedic.core.model.inspection import (
    API,
    API_INT,
    API_PORT,
    APPS,
    CONFIG_PORT,
    ETCD_PORTS,
    KUBELET_PORT,
    LOCAL,
)

PROGRAM = "bootmedic-inspect"
KERNEL = "kernel"
WHOLE_JOURNAL = "journal"
CONTAINERS = "containers/"  # before a container's name, in the name of its log
LOG_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)

_EVERY_HOST = ("kubelet", "crio", "sshd")
_BOOTSTRAP = ("release-image", "node-image-pull", "bootkube")
_NODE = ("machine-config-daemon-firstboot", "machine-config-daemon-pull")
_AGENT = (
    "agent",
    "assisted-service",
    "agent-register-cluster",
    "apply-host-config",
    "start-cluster-installation",
)
_MOST_REGISTRIES = 4
_MOST_PEERS = {Role.BOOTSTRAP: 1, Role.MASTER: 5, Role.WORKER: 3}
# The script goes through a pipe, or sudo would copy all of it into the journal.
_LAUNCHER = (
    'script=$1; shift; root="sudo -n"; timeout 2 $root true 2>/dev/null || root=; '
    'printf "%s\\n" "$script" | $root sh -s -- "$@"'
)


def inspection_command(
    host: Host,
    hosts: Sequence[Host],
    cluster: Cluster,
    config: ConfigFacts,
    *,
    whole_journal: bool = True,
) -> str:
    """Return the shell command that inspects `host`, and its paths to the other `hosts`."""
    script = (resources.FOLDER / "inspect.sh").read_text(encoding="utf-8")
    release = config.release if _may_be_asked((config.release or "").partition("/")[0]) else ""
    arguments = [
        *_network_arguments(cluster.domain),
        *_peer_arguments(host, hosts, cluster),
        f"release={release}",
        *(f"registry={r}" for r in config.registries[:_MOST_REGISTRIES] if _may_be_asked(r)),
        *(f"unit={unit}" for unit in _units(host.role, cluster.kind)),
        *(["whole-journal"] if whole_journal else []),
    ]
    return shlex.join(["sh", "-c", _LAUNCHER, PROGRAM, script, *arguments])


def follow_command(name: str) -> str | None:
    """Return the shell command that prints what is added to the log of that name."""
    short = name.removeprefix(CONTAINERS)
    if not LOG_NAME.fullmatch(short):
        return None
    if short != name:
        newest = f"sudo -n crictl ps -a -q --name '^{short}$' | head -n 1"
        return f'sudo -n crictl logs -f --tail=0 "$({newest})" 2>&1'
    which = {KERNEL: " -k -p err", WHOLE_JOURNAL: ""}.get(name, f" -u {name}")
    follow = f"journalctl -b -q --no-pager --utc -o short-iso -n 0 -f{which}"
    return f"sudo -n {follow} 2>/dev/null || {follow}"


def _network_arguments(domain: str | None) -> Iterator[str]:
    """List the endpoints to check. Never /config on the machine config server: it has secrets."""
    hosts = {LOCAL: LOCAL}
    if domain:
        yield from (f"name={label}.{domain}" for label in (API, API_INT, APPS))
        hosts |= {label: f"{label}.{domain}" for label in (API, API_INT)}
    for label, host in hosts.items():
        yield f"port={label}:{API_PORT}={host}:{API_PORT}/readyz"
        if label != API:
            yield f"port={label}:{CONFIG_PORT}={host}:{CONFIG_PORT}/healthz"


def _peer_arguments(host: Host, hosts: Sequence[Host], cluster: Cluster) -> Iterator[str]:
    """List the other hosts, each with the ports that this one needs there."""
    for role, most in _MOST_PEERS.items():
        ports = ",".join(map(str, _ports_needed(host.role, role)))
        others = [h for h in hosts if h.role is role and h.name != host.name and not h.removed]
        for peer in others[:most] if ports else ():
            address = _cluster_address(peer, cluster)
            if address and LOG_NAME.fullmatch(peer.name) and not peer.last_resort:
                yield f"peer={peer.name}/{address}/{ports}"


def _ports_needed(source: Role, target: Role) -> tuple[int, ...]:
    if target is Role.WORKER:
        return (KUBELET_PORT,) if source is Role.MASTER else ()
    etcd = () if source is Role.WORKER else ETCD_PORTS
    if target is Role.BOOTSTRAP:
        return (*etcd, API_PORT, CONFIG_PORT) if source is Role.MASTER else ()
    return (*etcd, API_PORT, KUBELET_PORT)


def _cluster_address(host: Host, cluster: Cluster) -> str | None:
    """Return the address at which the other hosts reach this one."""
    networks = [ipaddress.ip_network(each, strict=False) for each in cluster.machine_networks]

    def rank(address: str) -> tuple[bool, bool, bool]:
        ip, scope = parse_ip(address), host.scope_of(address)
        inside = ip is not None and any(ip in network for network in networks)
        return not inside, ip is None, scope is not Scope.PRIVATE

    usable = (each.address for each in host.addresses if _is_safe(each.address))
    return min(usable, key=rank, default=None)


def _may_be_asked(registry: str) -> bool:
    name, _, port = registry.partition(":")
    return _is_safe(name) and (not port or port.isdecimal())


def _is_safe(text: str) -> bool:
    """Rule out shell syntax and the cloud's metadata service, which a stranger's file may name."""
    ip = parse_ip(text)
    return canonical_address(text) == text.lower() and not (ip and ip.is_link_local)


def _units(role: Role, kind: DirectoryKind) -> tuple[str, ...]:
    if role is Role.BOOTSTRAP:
        return (*_BOOTSTRAP, *_EVERY_HOST)
    # With no bootstrap host, a control-plane host does that work first.
    in_place = {
        DirectoryKind.AGENT: (*_BOOTSTRAP, *_AGENT),
        DirectoryKind.SINGLE_NODE: (*_BOOTSTRAP, "install-to-disk"),
    }
    return (*in_place.get(kind, ()), *_NODE, *_EVERY_HOST)
