"""Renders the hosts, the cluster's services, and where each failing route ends."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bootmedic.core.bundle.report.markup import Child, badge, icon, section, table, tag
from bootmedic.core.diagnosis.network_paths import paths_to
from bootmedic.core.model.check_table import CheckTable, HostChecks, failures_by_host
from bootmedic.core.model.host import Host
from bootmedic.core.model.observation import Endpoint, HostReachability, State
from bootmedic.core.model.path import Path, PathResult
from bootmedic.core.model.snapshot import Diagnosis, Snapshot
from bootmedic.core.model.status import Status, of_endpoint, of_reach, of_state
from bootmedic.core.wording import count, host_port, latency

_HOSTS_IN_VIEW = 20
_MOST_EXPLAINED = 12
_HEADS = ("Host", "SSH", "Checks", "Role", "Addresses", "Route", "Latency", "Machine")
_PASSAGES = {
    PathResult.PASSED: Status("status-good", "good", "Open"),
    PathResult.BLOCKED: Status("status-bad", "bad", "Blocked"),
    PathResult.UNKNOWN: Status("status-unknown", "muted", "Not known"),
}


def hosts(diagnosis: Diagnosis) -> Element | None:
    snapshot, checks = diagnosis.snapshot, CheckTable(diagnosis.checks).rows
    if not snapshot.hosts:
        return None
    pairs = list(snapshot.rows.values())
    if len(pairs) > _HOSTS_IN_VIEW:
        failures = failures_by_host(diagnosis)
        pairs.sort(key=lambda p: (p[0].role.is_node, not (p[1].state.fails or failures[p[0].name])))
    rows = [_row(snapshot, host, reach, checks.get(host.name)) for host, reach in pairs]
    card = tag("div", table(_HEADS, rows[:_HOSTS_IN_VIEW]), css_class="card")
    if rest := rows[_HOSTS_IN_VIEW:]:
        more = tag("summary", count(len(rest), "more host"))
        card.append(tag("details", more, table(_HEADS, rest)))
    return section("hosts", "Hosts", card, *_failures(snapshot))


def services(snapshot: Snapshot) -> Element | None:
    if all(endpoint.state is State.UNCHECKED for endpoint in snapshot.endpoints):
        return None
    listed = table(("Service", "State", "Address", "Detail"), map(_service, snapshot.endpoints))
    return section("services", "The cluster's services", tag("div", listed, css_class="card"))


def _row(
    snapshot: Snapshot, host: Host, reach: HostReachability, checks: HostChecks | None
) -> list[Child]:
    best, machine = reach.best, snapshot.machine_of(host)
    addresses = ", ".join(address.address for address in host.addresses) or "no address"
    return [
        host.name,
        badge(of_reach(reach)),
        badge(checks.status) if checks else "",
        "Likely bastion" if host.suggested else host.role.label,
        addresses + (" (guessed)" if host.guessed else ""),
        best.route_label if best else "",
        latency(best.latency_ms) if best else "",
        machine.power if machine else "",
    ]


def _service(endpoint: Endpoint) -> list[Child]:
    via = f" via {endpoint.seen_from}" if endpoint.seen_from else ""
    return [
        endpoint.name,
        badge(of_endpoint(endpoint)),
        host_port(endpoint.address, endpoint.port) + via,
        endpoint.detail if endpoint.state.works else endpoint.excuse or endpoint.detail,
    ]


def _failures(snapshot: Snapshot) -> Iterator[Element]:
    """Explain each failing host. Those behind a broken jump come last, as mere consequences."""
    failing = [reach for reach in snapshot.reaches if reach.state.fails]
    failing.sort(key=lambda reach: reach.state is State.NO_ROUTE)
    for reach in failing[:_MOST_EXPLAINED]:
        paths = paths_to(snapshot, reach.host)
        tried = (
            (
                attempt.destination,
                badge(of_state(attempt.state)),
                attempt.route_label,
                attempt.detail,
            )
            for attempt in reach.attempts
        )
        card = tag(
            "details",
            tag("summary", tag("strong", reach.host), " ", badge(of_reach(reach))),
            *map(_path, paths),
            table(("Tried", "Outcome", "Route", "Detail"), tried) if reach.attempts else None,
            css_class="card failure",
        )
        blocked = any(path.passage is PathResult.BLOCKED for path in paths)
        if reach is failing[0] or (blocked and reach.state is not State.NO_ROUTE):
            card.set("open", "")
        yield card
    if more := len(failing[_MOST_EXPLAINED:]):
        note = f"Open the bundle in bootmedic for {count(more, 'more failing host')}."
        yield tag("p", note, css_class="muted")


def _path(path: Path) -> Element:
    steps = tag("ol", css_class="gates")
    for step in path.steps:
        status = _PASSAGES[step.passage]
        steps.append(
            tag(
                "li",
                icon(status.icon, status.colour),
                tag("span", step.label, tag("span", f" ({status.word})", css_class="spoken")),
                tag("span", step.detail, css_class="bad" if status.colour == "bad" else "muted"),
            )
        )
    heading = tag("h3", f"In the cloud: {path.title[0].lower()}{path.title[1:]}")
    return tag(
        "div", tag("header", heading, badge(_PASSAGES[path.passage])), steps, css_class="path"
    )
