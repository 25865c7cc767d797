"""Builds the commands that inspect a host and that follow its logs."""

import re
import shlex
from collections.abc import Iterator

from bootmedic import resources
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.config import ConfigFacts
from bootmedic.core.model.host import Role, canonical_address, parse_ip
from bootmedic.core.model.inspection import API, API_INT, API_PORT, APPS, CONFIG_PORT, LOCAL

PROGRAM = "bootmedic-inspect"
KERNEL = "kernel"
CONTAINERS = "containers/"  # before a container's name, in the name of its log
LOG_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)

_EVERY_HOST = ("kubelet", "crio", "sshd")
_BOOTSTRAP = ("release-image", "node-image-pull", "bootkube")
_NODE = ("machine-config-daemon-firstboot", "machine-config-daemon-pull")
_AGENT = ("agent", "assisted-service", "agent-register-cluster", "start-cluster-installation")
_MOST_REGISTRIES = 4
# The script goes through a pipe, or sudo would copy all of it into the journal.
_LAUNCHER = (
    'script=$1; shift; root="sudo -n"; timeout 2 $root true 2>/dev/null || root=; '
    'printf "%s\\n" "$script" | $root sh -s -- "$@"'
)


def inspection_command(role: Role, cluster: Cluster, config: ConfigFacts) -> str:
    script = (resources.FOLDER / "inspect.sh").read_text(encoding="utf-8")
    arguments = [
        *_network_arguments(cluster.domain),
        *(f"registry={r}" for r in config.registries[:_MOST_REGISTRIES] if _may_be_asked(r)),
        *(f"unit={unit}" for unit in _units(role, cluster.kind)),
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
    which = "-k -p err" if name == KERNEL else f"-u {name}"
    follow = f"journalctl -b -q --no-pager --utc -o short-iso -n 0 -f {which}"
    return f"sudo -n {follow} 2>/dev/null || {follow}"


def _network_arguments(domain: str | None) -> Iterator[str]:
    """List the endpoints to check. Never /config on the machine config server: it has secrets."""
    hosts = {LOCAL: LOCAL}
    if domain:
        yield from (f"name={label}.{domain}" for label in (API, API_INT, APPS))
        hosts |= {label: f"{label}.{domain}" for label in (API, API_INT)}
    for label, host in hosts.items():
        yield f"url={label}:{API_PORT}=https://{host}:{API_PORT}/readyz"
        if label != API:
            yield f"url={label}:{CONFIG_PORT}=https://{host}:{CONFIG_PORT}/healthz"


def _may_be_asked(registry: str) -> bool:
    """Rule out the cloud's metadata service, which a stranger's file might name."""
    address = canonical_address(registry.partition(":")[0])
    ip = parse_ip(address or "")
    return address is not None and not (ip and ip.is_link_local)


def _units(role: Role, kind: DirectoryKind) -> tuple[str, ...]:
    if role is Role.BOOTSTRAP:
        return (*_BOOTSTRAP, *_EVERY_HOST)
    # With no bootstrap host, a control-plane host does that work first.
    in_place = {
        DirectoryKind.AGENT: (*_BOOTSTRAP, *_AGENT),
        DirectoryKind.SINGLE_NODE: (*_BOOTSTRAP, "install-to-disk"),
    }
    return (*in_place.get(kind, ()), *_NODE, *_EVERY_HOST)
