"""Explains control-plane hosts that never fetched their Ignition config."""

from collections.abc import Iterator
from typing import NamedTuple

from bootmedic.core.diagnosis.check_results import FAILED, PASSED
from bootmedic.core.diagnosis.checks import balancer
from bootmedic.core.diagnosis.cloud_machines import consoles_waiting
from bootmedic.core.diagnosis.corroboration import (
    bootstraps_in_place,
    cause_if,
    inspected,
    seen_on,
    silent_masters,
    stalled_at,
)
from bootmedic.core.model.finding import Area, Concern, Evidence, Finding, Recovery
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import API_INT, CONFIG_PORT, Answer, Inspection
from bootmedic.core.model.observation import State
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

NOT_FETCHED = "ignition-not-fetched"
_MANY_REJECTIONS = 10  # Ignition tries again every few seconds


class _Reason(NamedTuple):
    area: Area
    why: str
    next_step: str
    is_root: bool = False  # no other finding tells it


def ignition_not_fetched(snapshot: Snapshot) -> Iterator[Finding]:
    bootstrap = next((i for i in inspected(snapshot) if i.role is Role.BOOTSTRAP), None)
    stalled = stalled_at(snapshot) in (Phase.API, Phase.BOOTSTRAP)
    if not (stalled and bootstrap and bootstrap.cluster_host) or bootstraps_in_place(snapshot):
        return
    requests, silent = bootstrap.config_requests, silent_masters(snapshot)
    consoles = [(host, line) for host, line in consoles_waiting(snapshot) if host in silent]
    booted = sum(h.role is Role.MASTER and r.state.saw_banner for h, r in snapshot.rows.values())
    joined = bool(snapshot.kube and snapshot.kube.nodes)
    none_asked = requests is not None and not (requests.served or booted or joined)
    all_asked = requests is not None and requests.served >= booted + len(silent)
    # A host that is up without sshd is still in its initramfs.
    waiting = [
        host
        for host in silent
        if none_asked
        or any(host is each for each, _ in consoles)
        or (snapshot.rows[host.name][1].state is State.REFUSED and not all_asked)
    ]
    if not (waiting or none_asked):
        return
    hosts = tuple(host.name for host in waiting)
    certain = none_asked or len(consoles) == len(waiting)
    reason = _reason(snapshot, bootstrap)
    who = listing(hosts, 3) if hosts else "The control-plane hosts"
    its = "its" if len(hosts) == 1 else "their"
    seem = "never" if certain else "seems never to have" if its == "its" else "seem never to have"
    yield Finding(
        NOT_FETCHED,
        reason.area,
        Concern.INSTALL,
        cause_if(certain and reason.is_root and stalled_at(snapshot) is Phase.BOOTSTRAP),
        f"{who} {seem} fetched {its} Ignition config",
        "A control-plane host starts nothing, not even SSH, until it has fetched its config from "
        f"api-int.{snapshot.cluster.domain}:{CONFIG_PORT}. {reason.why}",
        reason.next_step,
        hosts=hosts,
        evidence=(
            *(Evidence(f"{host.name} console", line) for host, line in consoles[:2]),
            *_seen_on_bootstrap(snapshot, bootstrap),
        ),
        weight=6 if certain else 9,  # as a problem it still comes before the others
        recovery=Recovery.WAIT,
    )


def _reason(snapshot: Snapshot, bootstrap: Inspection) -> _Reason:
    requests, probe = bootstrap.config_requests, bootstrap.port(API_INT, CONFIG_PORT)
    outcome = balancer.result(snapshot, bootstrap, CONFIG_PORT)[0]
    if not bootstrap.serves(CONFIG_PORT):
        return _Reason(
            Area.IGNITION,
            "The bootstrap host is not serving it.",
            "Mend the bootstrap host first. The others keep asking, and then boot by themselves.",
        )
    if requests and requests.rejected >= _MANY_REJECTIONS and not requests.served:
        return _Reason(
            Area.CERTIFICATE,
            "Clients do reach the server, but reject its certificate.",
            "Check that the hosts were given the master.ign of this install directory, not that "
            "of an earlier attempt, and that their hardware clocks are right.",
            is_root=True,
        )
    if probe and probe.answer is Answer.NO_NAME:
        return _Reason(
            Area.DNS,
            "That name does not resolve on the bootstrap host, so it may not on them either.",
            "Add the record for api-int to the name server that the hosts use.",
        )
    if outcome is FAILED:
        return _Reason(
            Area.LOAD_BALANCER,
            "The bootstrap host serves it, but it does not answer through the load balancer.",
            f"Make the load balancer pass TCP {CONFIG_PORT} to the bootstrap host.",
        )
    look = "Look at a host's console: it shows whether the host booted, and what Ignition says."
    if outcome is PASSED:
        return _Reason(
            Area.IGNITION,
            "From the bootstrap host that address works, so the fault is on the hosts' side: "
            "their boot, network or name server.",
            look,
            is_root=True,
        )
    return _Reason(
        Area.IGNITION,
        "The bootstrap host serves it. Whether the load balancer passes it on could not be told "
        "from there.",
        f"Check that the load balancer counts the bootstrap host as healthy on port {CONFIG_PORT}. "
        + look,
        is_root=True,
    )


def _seen_on_bootstrap(snapshot: Snapshot, bootstrap: Inspection) -> Iterator[Evidence]:
    if requests := bootstrap.config_requests:
        asked = count(requests.served, "request") if requests.served else "no request"
        yield seen_on(bootstrap, f"the machine config server has logged {asked} for that config")
        if requests.last_rejection:
            yield seen_on(bootstrap, requests.last_rejection)
    yield seen_on(bootstrap, balancer.result(snapshot, bootstrap, CONFIG_PORT)[1])
