"""Brings what the agent-based installer's API said into the hosts and the snapshot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from bootmedic.core.collectors.facts import Facts
from bootmedic.core.collectors.files import files_in
from bootmedic.core.model.agent import AgentReport, KnownMessage
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.finding import Value
from bootmedic.core.model.host import Host
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.observation import HostReachability
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.signatures.patterns import captured
from bootmedic.core.signatures.rulebook import Rulebook
from bootmedic.core.sources.hosts.registered import with_registered

# The key of the latest report that lists hosts. They outlast the API, which ends at a reboot.
LAST_ANSWER = "last answer"

_LONGEST_VALUE = 120


def with_registered_hosts(facts: Facts, hosts: Sequence[Host]) -> tuple[Host, ...]:
    """Add the hosts that have registered with the rendezvous host."""
    report, directory = facts.get(AgentReport, LAST_ANSWER), files_in(facts).directory
    config = directory.agent_config
    if not (report and config) or directory.progress.outcome is Outcome.DESTROYED:
        return tuple(hosts)
    return with_registered(directory.cluster, config, hosts, report.hosts)


def current_report(facts: Facts, reaches: Sequence[HostReachability]) -> AgentReport | None:
    """Return the latest report, unless its host has gone silent since."""
    report = facts.get(AgentReport)
    silent = any(report and each.host == report.host and each.state.fails for each in reaches)
    return None if silent else report


def with_known_messages(snapshot: Snapshot, facts: Facts) -> Snapshot:
    """Judge the API's messages by the log rules, which know them from the installer's log."""
    rulebook = facts.get(Rulebook)
    if not (snapshot.agent and rulebook):
        return snapshot
    judged = (_known(rulebook, snapshot.cluster, each) for each in _messages(snapshot.agent))
    known = tuple(dict.fromkeys(filter(None, judged)))
    rules = dict.fromkeys((*snapshot.rules, *(each.rule for each in known)))
    return replace(snapshot, agent_messages=known, rules=tuple(rules))


def _messages(report: AgentReport) -> Iterator[str]:
    yield from (each.message for each in report.validations if each.failed)
    for host in report.hosts:
        yield from (each.message for each in host.validations if each.failed)
        yield from (host.status_info, host.stage_info)


@lru_cache(4096)  # a watched case makes a snapshot at every change
def _known(rulebook: Rulebook, cluster: Cluster, message: str) -> KnownMessage | None:
    # Without a level and a host, so that the rules for any validation at all do not take it.
    line = f"validation: {' '.join(message.split())}".encode(errors="replace")
    judgement = rulebook.judge(line, LogKind.INSTALLER, cluster)
    rule = judgement.otherwise if judgement.rule and judgement.rule.requires else judgement.rule
    if rule is None or not rule.kind.reported:
        return None
    values = captured((*rule.patterns, *rule.captures), line).items()
    return KnownMessage(
        message, rule, tuple(Value(*each) for each in values if len(each[1]) <= _LONGEST_VALUE)
    )
