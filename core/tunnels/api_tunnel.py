"""Opens a tunnel to the cluster's API, through whichever host can reach it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.host import Host, Role, canonical_address, parse_ip
from bootmedic.core.model.observation import HostReachability
from bootmedic.core.tunnels.forwarding import LOOPBACK, NoAnswer, Target
from bootmedic.core.tunnels.quoting import Shell
from bootmedic.core.tunnels.tunnels import Exits, Tunnel

API_PORT = 6443
_MOST_NODES = 3
_ROLES = (Role.BOOTSTRAP, Role.JUMP, Role.MASTER, Role.WORKER)
_SERVING = (Role.MASTER, Role.BOOTSTRAP)


def api_hosts(case: Case) -> list[Host]:
    """Return the hosts to go through, best first: those that answer, and nodes last."""

    def rank(row: tuple[Host, HostReachability]) -> tuple[bool, int, int]:
        host, reach = row
        hops = len(reach.best.route) if reach.best else 0  # the last jump is nearest the cluster
        return reach.state.fails, _ROLES.index(host.role), -hops if host.role is Role.JUMP else hops

    rows = sorted(case.diagnosis().snapshot.rows.values(), key=rank)
    hosts = [host for host, _ in rows if host.addresses and not host.removed]
    spare = [host for host in hosts if host.role.is_node][_MOST_NODES:]
    return [host for host in hosts if host not in spare]


def tunnel_to_api(
    case: Case,
    hosts: Sequence[Host],
    port: int,
    cancel: CancelToken,
    before_login: Callable[[Host], object] = lambda host: None,
) -> Tunnel:
    """Open the tunnel. Raises NoAnswer if the API is down as seen from inside the cluster."""
    if not hosts:
        raise BootmedicError("No host is known to tunnel through.", "Add a host or a jump host.")
    names = [host.name for host in hosts]
    tunnel = Tunnel(case, Exits(names, partial(_targets, case), True, before_login))
    try:
        tunnel.open(port, cancel)
    except NoAnswer as error:
        raise NoAnswer(
            f"The API does not answer. {error.cause}",
            "It may not have started: read `journalctl -u bootkube` on the bootstrap host.",
        ) from error
    return tunnel


def oc_command(case: Case, tunnel: Tunnel) -> str:
    """Return an oc command that uses the tunnel, and still checks the API's certificate."""
    kubeconfig = (case.directory.location.folder or Path()) / "auth" / "kubeconfig"
    words = ["oc", "--kubeconfig", str(kubeconfig), "--server", f"https://{tunnel.address}"]
    if name := _name(case, "api"):
        words += ["--tls-server-name", name]
    return Shell.here().typed([*words, "get", "nodes"])


def _targets(case: Case, through: Host) -> list[Target]:
    hosts = case.connections.plan.hosts
    servers = [h for h in hosts if h.role in _SERVING and not h.removed and h.name != through.name]
    addresses = [a.address for host in servers for a in host.addresses if parse_ip(a.address)]
    own = [LOOPBACK] if through.role in _SERVING else []
    name = _name(case, "api" if through.role is Role.JUMP else "api-int")
    everywhere = [*own, *addresses, *filter(None, [name])] or [LOOPBACK]
    return [Target(address, API_PORT) for address in dict.fromkeys(everywhere)]


def _name(case: Case, service: str) -> str | None:
    domain = case.directory.cluster.domain
    return canonical_address(f"{service}.{domain}") if domain else None
