"""Words the hosts' names and connection attempts for findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.observation import Attempt, HostReachability, State
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_MOST_EVIDENCE = 4


@dataclass(frozen=True, slots=True)
class Failing:
    """A host that cannot be reached, with its best attempt."""

    host: Host
    reach: HostReachability
    best: Attempt


def failing(snapshot: Snapshot, *states: State) -> Iterator[Failing]:
    """Yield the hosts in those states, or in any failing one, except suggested or misguessed."""
    for host, reach in snapshot.rows.values():
        wanted = reach.state in states if states else reach.state.fails
        if wanted and reach.best and not (host.suggested or guessed_wrong(host, reach)):
            yield Failing(host, reach, reach.best)


def guessed_wrong(host: Host, reach: HostReachability) -> bool:
    return host.guessed and reach.state is State.DNS


def may_be_retired(snapshot: Snapshot, host: Host) -> bool:
    """Return whether the user may have removed this bootstrap host, which no file records."""
    user_made = snapshot.cluster.kind is DirectoryKind.USER_PROVISIONED
    return host.role is Role.BOOTSTRAP and user_made and snapshot.progress.passed(Phase.BOOTSTRAP)


def names(group: Sequence[Failing]) -> tuple[str, ...]:
    return tuple(member.host.name for member in group)


def who(hosts: Sequence[Host]) -> str:
    def one(host: Host) -> str:
        if host.role is Role.BOOTSTRAP:
            return "the bootstrap host"
        return f"the jump host {host.name}" if host.role is Role.JUMP else host.name

    return listing([one(host) for host in hosts], most=3)


def cannot_reach(group: Sequence[Failing], why: str) -> str:
    return f"You cannot reach {who([member.host for member in group])}: {why}"


def cannot_log_in(group: Sequence[Failing], why: str) -> str:
    return f"You cannot log in to {who([member.host for member in group])}: {why}"


def attempts(group: Sequence[Failing]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(
            f"probe of {m.host.name}",
            f"{m.best.destination} ({m.best.route_label}): {m.best.detail}",
        )
        for m in group[:_MOST_EVIDENCE]
    )


def bastion_hint(snapshot: Snapshot) -> str:
    """Return a sentence, after a space, that names the bastions that answer, if any do."""
    found = [
        f"{host.name} ({host.addresses[0].address})"
        for host, reach in snapshot.rows.values()
        if host.suggested and reach.state.works
    ]
    if not found:
        return ""
    return f" {listing(found, 3, 'or')} answers in the cluster's network, and may serve."
