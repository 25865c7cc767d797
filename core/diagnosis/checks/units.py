"""Checks for systemd units that have failed, hang while starting, or keep restarting."""

import shlex
from collections.abc import Iterator

from bootmedic.core.diagnosis.check_results import FAILED, NOT_RUN, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.corroboration import (
    cause_if,
    inspected,
    names,
    seen_on,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery, Severity
from bootmedic.core.model.inspection import Inspection, StartingUnit
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_STUCK_SECONDS, _SURELY_STUCK_SECONDS = 300, 1200  # pulling an image can take many minutes
_MANY_RESTARTS, _RESTARTED_LATELY_SECONDS = 5, 120
# Their whole job is to wait for the rest of the install.
_WAITING = (
    "approve-csr",
    "install-status",
    "install-to-disk",
    "master-bmh-update",
    "progress",
    "start-cluster-installation",
)


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    troubles = [f"{unit} has failed" for unit in host.failed_units]
    troubles += map(_words, _stuck(host))
    result: Result = PASSED, "No unit has failed or is stuck."
    if troubles:
        result = FAILED, f"{listing(troubles)}."
    elif not host.units_read:
        result = UNKNOWN, NOT_RUN
    yield check(host, "units", result, "units")


def holds_up_kubelet(host: Inspection) -> bool:
    return any(unit.holds_up or unit.name == "kubelet.service" for unit in _stuck(host))


def units_failed(snapshot: Snapshot) -> Iterator[Finding]:
    if not (hosts := [each for each in inspected(snapshot) if each.failed_units]):
        return
    units = list(dict.fromkeys(unit for each in hosts for unit in each.failed_units))
    yield Finding(
        "units-failed",
        Area.NONE,
        Concern.INSTALL,
        Severity.PROBLEM,
        f"{listing(units, 2)} failed on {listing(names(hosts), 3)}",
        "systemd has given up on each. Some units fail without harm to the install.",
        "Read why on the host.",
        hosts=names(hosts),
        evidence=tuple(seen_on(i, f"failed: {listing(i.failed_units, 8)}") for i in hosts[:4]),
        command=f"sudo journalctl -b -u {shlex.quote(units[0])}",
        weight=2,
        checks=("units",),
    )


def units_stuck(snapshot: Snapshot) -> Iterator[Finding]:
    stuck = [(each, unit) for each in inspected(snapshot) for unit in _stuck(each)]
    if not (stuck and stalled_at(snapshot)):
        return
    stuck = [(each, unit) for each, unit in stuck if unit.holds_up] or stuck
    hosts, first = names(each for each, _ in stuck), stuck[0][1]
    units = list(dict.fromkeys(unit.name for _, unit in stuck))
    sure = [i for i, unit in stuck if unit.holds_up and unit.seconds > _SURELY_STUCK_SECONDS]
    state = f"{'are' if units[1:] else 'is'} stuck starting"
    question = "what the unit is waiting for"
    if all(_keeps_restarting(unit) for _, unit in stuck):
        state, question = f"{'keep' if units[1:] else 'keeps'} restarting", "why the unit exits"
    yield Finding(
        "unit-stuck",
        Area.NODE_JOIN if first.holds_up else Area.NONE,
        Concern.INSTALL,
        cause_if(stops_install(snapshot, sure)),
        f"{listing(units, 2)} {state} on {listing(hosts, 3)}",
        f"{first.holds_up} waits for it, so the host takes no part in the cluster. A unit that "
        "hangs never counts as failed."
        if first.holds_up
        else "systemd does not count that as a failure, and may go on like this for ever.",
        f"Read on the host {question}.",
        hosts=hosts,
        evidence=tuple(
            seen_on(each, text)
            for each, unit in stuck[:3]
            for text in filter(None, (_words(unit), unit.last_line))
        ),
        command=f"sudo journalctl -b -u {shlex.quote(first.name)}",
        weight=5,
        recovery=Recovery.WAIT,
        checks=("units",),
    )


def journal_cut(snapshot: Snapshot) -> Iterator[Finding]:
    hosts = names(each for each in inspected(snapshot) if each.journal_cut)
    if hosts and stalled_at(snapshot) and not snapshot.recorded:
        yield Finding(
            "journal-partly-read",
            Area.NONE,
            Concern.INSTALL,
            Severity.NOTE,
            f"Not all of the journal of {listing(hosts, 3)} was read",
            "It is read from its newest line back, for a few seconds, and that did not reach the "
            "start of this boot.",
            "If no cause shows, export a support bundle at the depth Full, and open that.",
            hosts=hosts,
        )


def _stuck(host: Inspection) -> list[StartingUnit]:
    return [
        unit
        for unit in host.starting_units
        if unit.name.removesuffix(".service") not in _WAITING
        and (_keeps_restarting(unit) or (unit.activating and unit.seconds > _STUCK_SECONDS))
    ]


def _keeps_restarting(unit: StartingUnit) -> bool:
    return unit.restarts >= _MANY_RESTARTS and unit.seconds < _RESTARTED_LATELY_SECONDS


def _words(unit: StartingUnit) -> str:
    if _keeps_restarting(unit):
        return f"{unit.name} keeps restarting ({unit.restarts} times)"
    return f"{unit.name} has been starting for {unit.seconds // 60:.0f} minutes"
