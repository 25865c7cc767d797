"""Checks the cluster's names, as each host and each of its name servers resolves them."""

from collections.abc import Iterator, Sequence

from bootmedic.core.diagnosis.check_results import FAILED, NOT_RUN, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.checks import registry, resources, units
from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    explains,
    is_starting,
    names,
    past_startup,
    seen_on,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.inspection import (
    API,
    API_INT,
    API_PORT,
    APPS,
    Inspection,
    Lookup,
    ServerAnswer,
)
from bootmedic.core.model.observation import State
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.wording import listing

_NAMES = {
    API_INT: ("api-int", "Nodes fetch their config from this name, and register through it."),
    API: ("api", "The installer and every client outside the cluster use this name."),
    APPS: ("apps", "The console and authentication operators check their routes under it."),
}

_Failed = Sequence[tuple[Inspection, Lookup]]


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    for label, (short, _) in _NAMES.items():
        yield check(host, f"dns-{short}", _result(snapshot, host, label), f"name {label}")


def names_unresolved(snapshot: Snapshot) -> Iterator[Finding]:
    for label in _needed(snapshot):
        asked = [(each, found) for each in past_startup(snapshot) if (found := each.lookup(label))]
        if not (failed := [(each, found) for each, found in asked if not found.addresses]):
            continue
        resolving = [each for each, found in asked if found.addresses]
        # The bootstrap host often has another resolver than the nodes.
        node_resolves = any(each.role.is_node for each in resolving)
        sure = [
            each
            for each, found in failed
            if _is_final(found) and (each.role.is_node or not node_resolves)
        ]
        hosts, (short, use) = names(each for each, _ in failed), _NAMES[label]
        name = f"{'*.apps' if label == APPS else label}.{snapshot.cluster.domain}"
        why, next_step = _advice(name, failed, resolving)
        slow = all(found.is_slow for _, found in failed)
        yield Finding(
            f"host-cannot-resolve-{short}",
            Area.DNS,
            Concern.INSTALL,
            cause_if(_name_explains(snapshot, label, sure)),
            f"{name} {'is slow to' if slow else 'does not'} resolve on {listing(hosts, 3)}",
            f"{use} {why}".strip(),
            next_step,
            hosts=hosts,
            evidence=tuple(seen_on(each, _failure(snapshot, found)) for each, found in failed[:4]),
            weight=7 if label == API_INT else 6,
            recovery=Recovery.WAIT,
            checks=(f"dns-{short}",),
        )


def _needed(snapshot: Snapshot) -> list[str]:
    stalled, progress = stalled_at(snapshot), snapshot.progress
    labels = [API_INT, API] if stalled in HOST_PHASES or progress.passed(Phase.API) else []
    return [*labels, APPS] if stalled is Phase.OPERATORS or progress.phase is Phase.DONE else labels


def _result(snapshot: Snapshot, host: Inspection, label: str) -> Result:
    if (found := host.lookup(label)) is None:
        return UNKNOWN, NOT_RUN if snapshot.cluster.domain else "The cluster's domain is not known."
    if found.addresses:
        return PASSED, f"{label}.{snapshot.cluster.domain} is {listing(found.addresses)}."
    failure = _failure(snapshot, found)
    if label not in _needed(snapshot):
        return UNKNOWN, f"{failure}. The install does not need it yet."
    if is_starting(host):
        return UNKNOWN, f"{failure}. The host has only just booted."
    return FAILED, f"{failure}."


def _failure(snapshot: Snapshot, found: Lookup) -> str:
    servers = "".join(f"; {each.server} {_said(each)}" for each in found.servers)
    outcome = "no answer in time" if found.timed_out else "not found"
    return f"{found.label}.{snapshot.cluster.domain}: {outcome}{servers}"


def _said(answer: ServerAnswer) -> str:
    if answer.addresses:
        return f"gives {listing(answer.addresses, 2)}"
    if answer.status in ("NXDOMAIN", "NOERROR"):
        return "has no such record"
    return f"answers {answer.status}" if answer.status else "does not answer"


def _is_final(found: Lookup) -> bool:
    """Return whether waiting longer would not have helped."""
    if not found.timed_out:
        return True
    return bool(found.servers) and not found.is_slow


def _advice(name: str, failed: _Failed, resolving: Sequence[Inspection]) -> tuple[str, str]:
    """Return where the fault lies, and what to do."""
    answers = [answer for _, found in failed for answer in found.servers]
    knowing = sorted({each.server for each in answers if each.addresses})
    silent = sorted({each.server for each in answers if not each.status})
    lacking = sorted({each.server for each in answers if each.status and not each.addresses})
    if any(_own_resolver_is_down(each, found) for each, found in failed):
        return (
            "Each node runs a name server of its own for it, as a pod, and that does not answer.",
            "On the host, see why the kubelet has not started the coredns pod.",
        )
    if knowing and lacking:
        return (
            f"The name servers disagree: {listing(knowing)} can give it, and {listing(lacking)} "
            "cannot. A host believes the first answer that it gets.",
            f"Add the record for {name} to {listing(lacking)} too, or take that out of the hosts' "
            "network settings.",
        )
    if silent and not lacking:
        return (
            f"No answer comes from the name server {listing(silent, joiner='or')}.",
            f"Check that {listing(silent)} {'run' if silent[1:] else 'runs'} and that the hosts "
            "reach port 53 there, or give them a name server that works.",
        )
    where = listing(lacking) or "the name server in the host's /etc/resolv.conf"
    if resolving:
        like = next((each for each in resolving if each.role.is_node), resolving[0])
        return (
            f"It does resolve on {listing(names(resolving), 3)}, so the record exists.",
            f"Compare /etc/resolv.conf with that of {like.host}, and give every host the "
            f"same name servers. Or add the record for {name} to {where}.",
        )
    everywhere = "No host that was checked resolves it." if failed[1:] else ""
    return everywhere, f"Add the record for {name} to {where}, or use a server that knows it."


def _own_resolver_is_down(host: Inspection, found: Lookup) -> bool:
    return any(each.server in host.addresses and not each.status for each in found.servers)


def _name_explains(snapshot: Snapshot, label: str, failing: list[Inspection]) -> bool:
    platform = platform_named(snapshot.cluster.platform)
    if label == API_INT:
        outside = platform.user_provisioned or platform.public_cloud
        outside = outside or snapshot.cluster.kind is DirectoryKind.USER_PROVISIONED
        witnesses = [each for each in failing if outside or _can_run_pods(snapshot, each)]
        return stalled_at(snapshot) is not Phase.API and stops_install(snapshot, witnesses)
    if label == APPS:  # elsewhere the cluster makes the record, once its router runs
        return platform.user_provisioned and explains(snapshot, failing, Phase.OPERATORS)
    here_too = any(e.name == "API" and e.state is State.DNS for e in snapshot.endpoints)
    return here_too and explains(snapshot, (i for i in failing if i.serves(API_PORT)), Phase.API)


def _can_run_pods(snapshot: Snapshot, host: Inspection) -> bool:
    """Where a node runs its own resolver, whatever stops its pods also stops the name."""
    if host.serves(API_PORT):
        return True
    found = host.lookup(API_INT)
    return not (
        (found and _own_resolver_is_down(host, found))
        or resources.has_full_disk(host)
        or registry.is_cut_off(snapshot, host)
        or units.holds_up_kubelet(host)
    )
