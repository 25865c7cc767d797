"""Finds the hosts that never registered: by the agent's API, or else by the logs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from bootmedic.core.diagnosis.agent import evidence
from bootmedic.core.diagnosis.agent.evidence import NOT_READY, NOT_REGISTERED, hits_of, value_of
from bootmedic.core.model.agent import (
    AGENT_PORT,
    HOST_ID,
    AgentReport,
    ApiState,
    DeclaredHost,
    canonical_mac,
    same_name,
)
from bootmedic.core.model.finding import Area, Concern, Evidence, Finding, Recovery, Severity
from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import Hit, ScannedLog
from bootmedic.core.model.progress import Milestone, Sighting
from bootmedic.core.model.rule import NO_DOUBT
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

_NUMBERED = re.compile(r"host-\d+")  # the folder of an entry without a host name
_ONE_ROUND = timedelta(seconds=90)  # the rendezvous host lists who is missing twice a minute
_MOST_QUOTED = 3
_MAY_RUN = (ApiState.ANSWERED, ApiState.UNKNOWN)


@dataclass(frozen=True)
class Absence:
    """How many hosts have not registered, and the config's entries that no host has taken."""

    number: int | None  # None where the evidence does not count the hosts
    expected: int | None
    untaken: tuple[DeclaredHost, ...]
    evidence: tuple[Evidence, ...]
    doubt: str = ""  # why it is not proven
    all_known: bool = True  # no host that has registered could be one of `untaken`

    @property
    def named(self) -> tuple[DeclaredHost, ...]:
        """Return the entries that are surely of missing hosts."""
        if self.number is None or len(self.untaken) == self.number:
            return self.untaken
        return self.untaken if len(self.untaken) < self.number and self.all_known else ()


def absence(snapshot: Snapshot) -> Absence | None:
    """Return who is missing, while the install still waits for hosts."""
    if evidence.is_over(snapshot):
        return None
    if report := evidence.answer(snapshot):
        found = None if evidence.has_begun(report) else _by_api(snapshot, report)
    elif snapshot.progress.has_reached(Milestone.BOOTSTRAP_BEGUN) or _all_came(snapshot):
        found = None
    else:
        found = _by_logs(snapshot)
    return found if found and (found.number or found.untaken) else None


def hosts_not_registered(snapshot: Snapshot) -> Iterator[Finding]:
    if (found := absence(snapshot)) and evidence.has_stalled(snapshot):
        yield _wrong_macs(found) if found.number == 0 else _missing(snapshot, found)


def names(snapshot: Snapshot, hosts: Sequence[DeclaredHost]) -> tuple[str, ...]:
    """Return the names that these hosts have in the case, or will have once they register."""
    guessed = {host.name for host in snapshot.hosts if host.guessed}
    return tuple(each.name for each in hosts if each.hostname or each.name in guessed)


def _label(host: DeclaredHost) -> str:
    return host.name if host.hostname or not host.macs else f"the host with MAC {host.macs[0]}"


def _expected(snapshot: Snapshot) -> int | None:
    masters = snapshot.cluster.control_plane
    return masters + (snapshot.cluster.workers or 0) if masters else None


def _by_api(snapshot: Snapshot, report: AgentReport) -> Absence | None:
    if (expected := _expected(snapshot)) is None:
        return None
    number, macs = max(expected - len(report.hosts), 0), {m for h in report.hosts for m in h.macs}
    all_known = all(host.macs for host in report.hosts)
    by_mac = [each for each in evidence.declared_hosts(snapshot) if macs.isdisjoint(each.macs)]
    came = [host.hostname or host.id for host in report.hosts]
    untaken = [each for each in by_mac if not any(same_name(each.hostname, n) for n in came)]
    said = f"{len(came)} of {count(expected, 'host')} registered: {listing(came, 8) or 'none'}"
    lines = [evidence.said_by(report, said)]
    if number:
        return Absence(number, expected, tuple(untaken), tuple(lines), all_known=all_known)
    # The rendezvous host waits for an entry only if that sets a role or a disk, and then says so.
    waits = _awaited(snapshot)
    wrong = tuple(each for each in by_mac if each.macs and all_known)
    doubt = "" if waits else "Its journal does not show that it does."
    return Absence(0, expected, wrong, (*lines, *_quotes(waits)), doubt)


def _by_logs(snapshot: Snapshot) -> Absence | None:
    progress, declared = snapshot.progress, evidence.declared_hosts(snapshot)
    roll, waits = progress.roll_call, _awaited(snapshot)
    tallies = [each for each in hits_of(snapshot, NOT_READY) if value_of(each[1], "ready")][-1:]
    ready = int(value_of(tallies[0][1], "ready")) if tallies else 0
    expected = int(value_of(tallies[0][1], "expected")) if tallies else _expected(snapshot)
    named = [each for each in roll.hosts if not HOST_ID.fullmatch(each.host)]
    # A host is called by its id until it has a name, so each may be in the log under both.
    seen = max(len(named), len(roll.hosts) - len(named))
    if waits:
        untaken = tuple(dict.fromkeys(_entry(declared, hit) for _, hit in waits))
        number = 0 if expected and ready >= expected else None
        return Absence(number, expected, untaken, _quotes([*waits, *tallies]))
    if not (expected and seen) or _may_share_names(snapshot, named):
        return None
    number = expected - max(seen, ready)
    # Without its debug lines, the log has only the latest event of each of the installer's polls.
    counted = roll.whole or ready == seen
    if number <= 0 or (not counted and progress.has_reached(Milestone.HOSTS_VALIDATED)):
        return None
    doubt = "" if counted else "The installer's log lacks its debug lines, so it may omit a host."
    if snapshot.agent and snapshot.agent.state not in _MAY_RUN and not tallies:
        doubt = "The service has ended or been replaced since that was logged."
    untaken = tuple(d for d in declared if not any(same_name(d.hostname, s.host) for s in named))
    all_known = len(declared) - len(untaken) == max(seen, ready)
    lines = (*_quotes(tallies), *(each.line for each in (named or roll.hosts)[:_MOST_QUOTED]))
    return Absence(number, expected, untaken, lines, doubt, all_known)


def _all_came(snapshot: Snapshot) -> bool:
    """Return whether the rendezvous host's own log shows that it has stopped waiting."""
    proofs = (proof for log in snapshot.logs for proof in log.proofs)
    return any(proof.milestone is Milestone.HOSTS_VALIDATED for proof in proofs)


def _may_share_names(snapshot: Snapshot, named: Sequence[Sighting]) -> bool:
    """Return whether one name in the log may stand for several hosts."""
    nameless = any(not each.host or each.host.startswith("localhost") for each in named)
    return nameless or any(hits_of(snapshot, "agent-hostname-duplicate"))


def _awaited(snapshot: Snapshot) -> list[tuple[ScannedLog, Hit]]:
    """Return the lines about entries that the rendezvous host still missed in its last round."""
    found = list(hits_of(snapshot, NOT_REGISTERED))
    last = max((hit.last.time for _, hit in found if hit.last.time), default=None)
    return [
        (log, hit)
        for log, hit in found
        if not (last and hit.last.time) or last - hit.last.time <= _ONE_ROUND
    ]


def _entry(declared: Sequence[DeclaredHost], hit: Hit) -> DeclaredHost:
    name, mac = value_of(hit, "host"), canonical_mac(value_of(hit, "mac"))
    hostname = None if _NUMBERED.fullmatch(name) else name
    stranger = DeclaredHost(name, Role.WORKER, hostname, (mac,) if mac else ())
    return next((each for each in declared if mac in each.macs), stranger)


def _quotes(found: Sequence[tuple[ScannedLog, Hit]]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(log.file.title, hit.last.text, hit.last.number, log.file.id)
        for log, hit in found[:_MOST_QUOTED]
    )


def _missing(snapshot: Snapshot, found: Absence) -> Finding:
    named, labels = found.named, [_label(each) for each in found.named]
    number = found.number or len(named)
    if not named:
        who = f"{number} of the {found.expected} hosts" if found.expected != 1 else "the host"
    elif number > len(named):
        who = listing([*labels, count(number - len(named), "other host")], 3)
    else:
        who = listing(labels, 3)
    one = number == 1
    verb = "may not have" if found.doubt else "has not" if one else "have not"
    everybody = (
        f"all {found.expected} hosts have" if (found.expected or 0) > 1 else "every host has"
    )
    explanation = f"The install begins only when {everybody} booted from the ISO and registered."
    if macs := [f"{each.macs[0]} for {each.name}" for each in named if each.hostname and each.macs]:
        explanation += f" The config gives the MAC address {listing(macs, 6)}."
    elif found.untaken and not named:
        among = listing([_label(each) for each in found.untaken], 6)
        explanation += f" The evidence does not tell the hosts apart, and leaves {among} open."
    elif not named:
        explanation += " No file names the hosts: compare those in the evidence with your own."
    config = snapshot.agent_config
    rendezvous = config.rendezvous if config and config.rendezvous else "the rendezvous host"
    next_step = (
        f"Look at the console of {labels[0] if one and labels else 'each missing host'}. Check "
        "that it is powered on, has booted from this ISO, has an address, and reaches "
        f"{rendezvous} on port {AGENT_PORT}. The install then goes on by itself."
    )
    if found.number is None:
        next_step += " If it has registered, its MAC address in the config is wrong."
    return Finding(
        NOT_REGISTERED,
        Area.NODE_JOIN,
        Concern.INSTALL,
        Severity.PROBLEM if found.doubt else Severity.CAUSE,
        f"{re.sub('^the ', 'The ', who)} {verb} registered with the rendezvous host",
        f"{explanation} {found.doubt}".strip(),
        next_step,
        hosts=names(snapshot, named),
        checks=("registered",) if evidence.answer(snapshot) else (),
        evidence=found.evidence,
        weight=NO_DOUBT,
        recovery=Recovery.WAIT,
    )


def _wrong_macs(found: Absence) -> Finding:
    macs = [mac for each in found.untaken for mac in each.macs[:1]]
    entries = listing([each.hostname or "one of its hosts" for each in found.untaken], 3)
    return Finding(
        NOT_REGISTERED,
        Area.INSTALL_CONFIG,
        Concern.INSTALL,
        Severity.PROBLEM if found.doubt else Severity.CAUSE,
        f"No host has the MAC address that the config gives for {entries}",
        f"Enough hosts have registered, but none with {listing(macs, 6, 'or') or 'that address'}. "
        "So no host gets that entry's name, role, disk and network settings. If the entry sets a "
        "role or a disk, the rendezvous host waits for it without end."
        + (found.doubt and f" {found.doubt}"),
        "Give the right machine that MAC address, if it is a virtual one. Otherwise correct the "
        "address in the config, make a new ISO, and boot every host from it.",
        hosts=tuple(each.name for each in found.untaken if each.hostname),
        evidence=found.evidence,
        weight=NO_DOUBT,
        recovery=Recovery.WAIT,
    )
