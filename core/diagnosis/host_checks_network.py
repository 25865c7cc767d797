"""Checks the cluster's names, its load balancer and the registry, as the hosts see them."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    explains,
    inspected,
    names,
    seen_on,
    stalled_at,
)
from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import (
    API,
    API_INT,
    API_PORT,
    APPS,
    CONFIG_PORT,
    Answer,
    Inspection,
    Probe,
)
from bootmedic.core.model.observation import State
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.wording import listing

_STARTING_SECONDS = 300
_NAMES = {
    API_INT: ("api-int", "Nodes fetch their config from this name, and register through it."),
    API: ("api", "The installer and every client outside the cluster use this name."),
    APPS: ("apps", "The console and authentication operators check their routes under it."),
}


def names_unresolved(snapshot: Snapshot) -> Iterator[Finding]:
    stalled, progress = stalled_at(snapshot), snapshot.progress
    due = [API_INT, API] if stalled in HOST_PHASES or progress.passed(Phase.API) else []
    if stalled is Phase.OPERATORS or progress.phase is Phase.DONE:
        due.append(APPS)
    for label in due:
        asked = [(each, found) for each in _past_startup(snapshot) if (found := each.lookup(label))]
        if not (failed := [(each, found) for each, found in asked if not found.addresses]):
            continue
        hosts = [each for each, _ in failed]
        # The bootstrap host often has another resolver than the nodes, and a slow one may answer.
        node_resolves = any(each.role.is_node and found.addresses for each, found in asked)
        sure = [
            each
            for each, found in failed
            if not found.timed_out and (each.role.is_node or not node_resolves)
        ]
        short, use = _NAMES[label]
        name = f"{'*.apps' if label == APPS else label}.{snapshot.cluster.domain}"
        yield Finding(
            f"host-cannot-resolve-{short}",
            Area.DNS,
            Concern.INSTALL,
            cause_if(_name_explains(snapshot, label, sure)),
            f"{name} does not resolve on {listing(names(hosts), 3)}",
            use,
            f"Add the record for {name} to the DNS server in the host's /etc/resolv.conf, or give "
            "the host a server that knows it.",
            hosts=names(hosts),
            evidence=tuple(
                seen_on(
                    each,
                    f"{label}.{snapshot.cluster.domain}: "
                    + ("no answer in 2 s" if found.timed_out else "not found"),
                )
                for each, found in failed
            ),
            weight=7 if label == API_INT else 6,
            recovery=Recovery.WAIT,
        )


def load_balancer_fails(snapshot: Snapshot) -> Iterator[Finding]:
    # Their load balancers lose a connection that comes back to the host that made it.
    public_cloud = platform_named(snapshot.cluster.platform).public_cloud
    stalled, hosts = stalled_at(snapshot), _past_startup(snapshot)
    # A node that runs sshd has fetched its config.
    node_booted = any(h.role.is_node and r.state.saw_banner for h, r in snapshot.rows.values())
    for port in (API_PORT, CONFIG_PORT):
        serving = [each for each in hosts if each.serves(port)]
        if stalled not in HOST_PHASES or not serving:  # it takes a while to notice a new backend
            continue
        label = API if stalled is Phase.API and port == API_PORT else API_INT
        # A node's own firewall rejects the machine config server's port.
        askers = [each for each in hosts if port == API_PORT or each.role is Role.BOOTSTRAP]
        failed = [
            (each, probe)
            for each in askers
            if (probe := each.port(label, port))
            and probe.answer not in (Answer.HTTP, Answer.NO_NAME)
            and not (_maybe_hairpin(each, probe, port) and public_cloud)
        ]
        if not failed:
            continue
        sure = [each for each, probe in failed if not _maybe_hairpin(each, probe, port)]
        if port == API_PORT:
            proven = explains(snapshot, sure, Phase.API, Phase.BOOTSTRAP)
        else:
            proven = not node_booted and explains(snapshot, sure, Phase.BOOTSTRAP)
        service = "API" if port == API_PORT else "machine config server"
        address = f"{label}.{snapshot.cluster.domain}:{port}"
        yield Finding(
            f"host-cannot-reach-{service.lower().replace(' ', '-')}",
            Area.LOAD_BALANCER,
            Concern.INSTALL,
            cause_if(proven),
            f"The {service} runs, but does not answer at {address}",
            f"It is healthy on {listing(names(serving), 3)}, so the fault lies on the way: the DNS "
            "record, the load balancer or virtual IP, or a firewall.",
            f"Check that {label} points at the load balancer, and that this passes TCP {port} to "
            "the control-plane hosts and, until bootstrapping is complete, the bootstrap host.",
            hosts=names(each for each, _ in failed),
            evidence=(
                *(seen_on(each, f"{address}: {probe.detail}") for each, probe in failed),
                seen_on(serving[0], f"localhost:{port}: HTTP 200"),
            ),
            weight=6,
            recovery=Recovery.WAIT,
        )


def registry_unreachable(snapshot: Snapshot) -> Iterator[Finding]:
    needs_proxy = bool(snapshot.config and snapshot.config.proxied)
    stalled = stalled_at(snapshot)
    # Two seconds are little for a distant registry, so silence counts only once the install stalls.
    harmless = (Answer.HTTP,) if stalled else (Answer.HTTP, Answer.TIMEOUT)
    failed = [
        each
        for each in inspected(snapshot)
        if each.registries
        and (each.proxied or not needs_proxy)
        and not any(probe.answer in harmless for probe in each.registries)
    ]
    if not failed:
        return
    certain = (Answer.NO_NAME, Answer.REFUSED, Answer.PROXY_FAILED)
    # A host that serves the API has pulled the release.
    sure = [
        each
        for each in failed
        if all(probe.answer in certain for probe in each.registries)
        and not each.serves(API_PORT)
        and stalled is (Phase.BOOTSTRAP if each.role.is_node else Phase.API)
        and each.role is not Role.WORKER
    ]
    first = (sure or failed)[0]
    if first.proxied:
        area, check = Area.PROXY, "the proxy's address and login, its rules, and noProxy"
    elif first.registries[0].answer is Answer.NO_NAME:
        area, check = Area.DNS, "that the DNS server in the host's /etc/resolv.conf knows the name"
    else:
        area, check = Area.REGISTRY, "that it runs, and the host's route and firewall on the way"
    registries = listing([probe.target for probe in first.registries], joiner="or")
    yield Finding(
        "host-cannot-reach-registry",
        area,
        Concern.INSTALL,
        cause_if(explains(snapshot, sure, *HOST_PHASES)),
        f"The registry {registries} cannot be reached from {listing(names(failed), 3)}",
        "Every part of the cluster is an image that the hosts pull from there. They keep trying.",
        f"Check {check}.",
        hosts=names(failed),
        evidence=tuple(
            seen_on(each, f"https://{probe.target}/v2/: {probe.detail}")
            for each in failed
            for probe in each.registries
        )[:4],
        weight=6,
        recovery=Recovery.WAIT,
    )


def _past_startup(snapshot: Snapshot) -> list[Inspection]:
    """Return the hosts that have been up long enough to start resolver and virtual IP pods."""
    return [i for i in inspected(snapshot) if i.uptime is None or i.uptime > _STARTING_SECONDS]


def _name_explains(snapshot: Snapshot, label: str, failing: list[Inspection]) -> bool:
    cluster = snapshot.cluster
    users_dns = platform_named(cluster.platform).user_provisioned
    if label == API_INT:
        # Where a node runs its own resolver, whatever stops its pods also stops the name.
        outside = users_dns or cluster.kind is DirectoryKind.USER_PROVISIONED
        outside = outside or platform_named(cluster.platform).public_cloud
        witnesses = [each for each in failing if outside or each.serves(API_PORT)]
        return explains(snapshot, witnesses, Phase.BOOTSTRAP)
    if label == APPS:  # elsewhere the cluster makes the record, once its router runs
        return users_dns and explains(snapshot, failing, Phase.OPERATORS)
    here_too = any(e.name == "API" and e.state is State.DNS for e in snapshot.endpoints)
    return here_too and explains(snapshot, (i for i in failing if i.serves(API_PORT)), Phase.API)


def _maybe_hairpin(host: Inspection, probe: Probe, port: int) -> bool:
    return probe.answer is Answer.TIMEOUT and host.serves(port)
