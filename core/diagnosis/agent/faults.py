"""Reports each failed validation and each stuck host once, with every host that it affects.

A fault that a log rule knows takes that rule's id and words, so the two become one finding.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bootmedic.core.diagnosis.agent import evidence
from bootmedic.core.diagnosis.agent.absent import absence
from bootmedic.core.diagnosis.log_findings import case_values
from bootmedic.core.model.agent import AgentHost, AgentReport, KnownMessage, Validation
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery, Severity
from bootmedic.core.model.host import natural_order
from bootmedic.core.model.placeholders import fill, fill_command
from bootmedic.core.model.rule import LAST_RESORT, LogRule, RuleKind
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_MOST_EVIDENCE = 4
_LONGEST_QUOTE = 700
_BYSTANDER = "Host is part of a cluster that failed to install"
_STUCK = ("disconnected", "error", "preparing-failed", "cancelled")
_NEEDS_USER = "pending-user-action"
# The service installs in spite of these.
_ADVISORY = ("ntp-synced", "mtu-valid", "release-domain-name-resolved-correctly")
# These only restate a host's status.
_RESTATEMENTS = ("connected", "has-inventory", "all-hosts-are-ready-to-install")
# For a validation that no rule knows: by its id, and then by its category.
_AREAS = {
    "dns|domain": Area.DNS,
    "ntp|time-synced": Area.CLOCK,
    "container-images": Area.REGISTRY,
    "ignition|encryption": Area.IGNITION,
    "pull-secret": Area.PULL_SECRET,
    "compatible-agent": Area.VERSION_MISMATCH,
    "cidrs?-(?:defined|overlapping|equals)|vips|hostname|platform|prefix|families|network-type": (
        Area.INSTALL_CONFIG
    ),
    "^network ": Area.NETWORK_PATH,
    "^(?:hardware|operators) ": Area.HOST_RESOURCES,
}


@dataclass(frozen=True)
class Fault:
    """A failed validation, or the status of a stuck host. Without a host it is the cluster's."""

    rule: LogRule
    message: str
    known: KnownMessage | None
    blocks: bool
    host: AgentHost | None = None
    validation: Validation | None = None


def faults_found(snapshot: Snapshot) -> Iterator[Finding]:
    report = evidence.answer(snapshot)
    by_rule: defaultdict[str, list[Fault]] = defaultdict(list)
    for fault in faults(snapshot):
        by_rule[fault.rule.id].append(fault)
    if report:
        yield from (_finding(snapshot, report, each) for each in by_rule.values())


def faults(snapshot: Snapshot) -> Iterator[Fault]:
    """Yield what the API says is wrong. A healthy install's passing failures are left out."""
    if (report := evidence.answer(snapshot)) is None:
        return
    known = {each.message: each for each in snapshot.agent_messages}
    stalled, settled = evidence.has_stalled(snapshot), evidence.has_settled(report)
    for agent in report.hosts:
        if is_stuck(agent) or (agent.status == "discovering" and stalled and settled):
            yield _of_status(agent, known)
    if evidence.has_begun(report):
        return
    missing = absence(snapshot)
    complete = not (missing and missing.number)
    owned = [(None, each) for each in report.validations]
    for host, each in (*owned, *((h, each) for h in report.hosts for each in h.validations)):
        if not is_fault(host, each) or (each.id == "sufficient-masters-count" and not complete):
            continue
        match = known.get(each.message)
        # What the cluster as a whole lacks may come with the hosts that are missing.
        conclusive = settled and (complete or host is not None or match is not None)
        blocks = conclusive and holds_up(host, each)
        if blocks or stalled:
            rule = match.rule if match else _validation_rule(each, of_host=host is not None)
            yield Fault(rule, each.message, match, blocks, host, each)


def is_stuck(host: AgentHost) -> bool:
    stopped = host.status in _STUCK or host.status.endswith(_NEEDS_USER)
    late = host.stage_overdue and host.status.startswith("installing")
    return (stopped or late) and not host.status_info.startswith(_BYSTANDER)


def is_fault(host: AgentHost | None, validation: Validation) -> bool:
    unmeasured = host is not None and host.status == "discovering"
    return validation.failed and validation.id not in _RESTATEMENTS and not unmeasured


def holds_up(host: AgentHost | None, validation: Validation) -> bool:
    return validation.id not in _ADVISORY and (host is None or host.status != "known")


def _of_status(host: AgentHost, known: dict[str, KnownMessage]) -> Fault:
    matches = filter(None, (known.get(host.stage_info), known.get(host.status_info)))
    match = max(matches, key=lambda each: each.rule.weight, default=None)
    message = match.message if match else host.status_info
    # A stage that is only late may still end, and the service goes on waiting for it.
    blocks = not host.status.startswith("installing") or host.status.endswith(_NEEDS_USER)
    return Fault(match.rule if match else _status_rule(host), message, match, blocks, host)


def _status_rule(host: AgentHost) -> LogRule:
    where = f" at the stage “{host.stage}”" if host.stage and host.stage != "Failed" else ""
    if host.status == "discovering":
        name, state = "undiscovered", "has registered, but has sent no inventory"
    elif host.status.endswith(_NEEDS_USER):
        name, state = "needs-user", f"is waiting for you{where}"
    elif host.status.startswith("installing"):
        name, state = "late", f"is overdue{where}"
    elif host.status == "disconnected":
        name, state = "disconnected", "has stopped reporting to the install service"
    else:
        name, state = "failed", f"failed to install{where}"
    return LogRule(
        f"agent-host-{name}",
        Area.NODE_JOIN,
        f"{{host|A host}} {state}",
        (),
        "The service on the rendezvous host gives the reason that is quoted below.",
        "Look at the console of {host|the host}, and read the agent's journal there.",
        "sudo journalctl -b -u agent",
        weight=LAST_RESORT,
    )


def _validation_rule(validation: Validation, *, of_host: bool) -> LogRule:
    subject = f"{validation.category} {validation.id}"
    areas = (area for pattern, area in _AREAS.items() if re.search(pattern, subject))
    return LogRule(
        f"agent-validation-{validation.id}",
        next(areas, Area.INSTALL_CONFIG),
        f"{'{host|A host}' if of_host else 'The cluster'} fails the validation {validation.id}",
        (),
        "The agent installer writes nothing to any disk until its validations pass.",
        "Correct what the quoted message names. The service checks again within a minute."
        + ("" if of_host else " A change to the config needs a new ISO."),
        recovery=Recovery.WAIT,
    )


def _finding(snapshot: Snapshot, report: AgentReport, found: Sequence[Fault]) -> Finding:
    named = [(evidence.name_of(snapshot, each.host) if each.host else "", each) for each in found]
    named.sort(key=lambda each: (not each[1].blocks, not each[0], natural_order(each[0])))
    hosts, first = tuple(dict.fromkeys(name for name, _ in named if name)), named[0][1]
    values = case_values(snapshot, first.message)
    values |= {each.name: each.text for each in first.known.values} if first.known else {}
    values |= {"host": hosts[0]} if hosts else {}
    rule, explanation = first.rule, fill(first.rule.explanation, values)
    if len(hosts) > 1:
        explanation += f" It affects {listing(hosts, 6)}."
    if first.validation and not holds_up(first.host, first.validation):
        explanation += " The service does not hold the install up for this."
    if first.host and first.host.stage and not first.validation:
        explanation += f" The stage of {hosts[0]} is “{first.host.stage}”."
    quotes = (evidence.said_by(report, _quote(name, each)) for name, each in named)
    return Finding(
        rule.id,
        rule.area,
        Concern.INSTALL,
        Severity.CAUSE if first.blocks and rule.kind is RuleKind.CAUSE else Severity.PROBLEM,
        fill(rule.title, values),
        explanation,
        fill(rule.next_step, values),
        hosts=hosts,
        evidence=tuple(dict.fromkeys(quotes))[:_MOST_EVIDENCE],
        command=fill_command(rule.command, values),
        weight=rule.weight,
        recovery=rule.recovery,
        checks=_checks(first),
    )


def _checks(fault: Fault) -> tuple[str, ...]:
    if fault.validation is None:
        return ("registered",)
    if not holds_up(fault.host, fault.validation):
        return ()
    return ("validations",) if fault.host else ("cluster-validations",)


def _quote(name: str, fault: Fault) -> str:
    if fault.validation or fault.host is None:
        about, words = fault.validation.id if fault.validation else "", [fault.message]
    else:
        about = evidence.state_of(fault.host)
        words = list(dict.fromkeys(filter(None, (fault.host.status_info, fault.host.stage_info))))
    text = f"{name or 'the cluster'} ({about}): {' '.join(' | '.join(words).split())}"
    half = _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} … {text[-half:]}"
