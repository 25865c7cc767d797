"""Describes how far an install got, and by which method."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bootmedic.core.model.finding import Evidence


class Phase(StrEnum):
    """The broad stages of an install, in order."""

    CONFIG = "config"
    INFRASTRUCTURE = "infrastructure"
    API = "api"
    BOOTSTRAP = "bootstrap"
    OPERATORS = "operators"
    DONE = "done"

    @property
    def position(self) -> int:
        return list(Phase).index(self)


class Method(StrEnum):
    """The way in which a cluster is installed."""

    TERRAFORM = "terraform"
    CLUSTER_API = "cluster-api"
    BARE_METAL = "bare-metal"
    USER_PROVISIONED = "user-provisioned"
    SINGLE_NODE = "single-node"
    AGENT = "agent-based"
    ASSISTED = "assisted"

    @property
    def provisions(self) -> bool:
        """Return whether the installer itself creates the machines, and can destroy them."""
        return self in (Method.TERRAFORM, Method.CLUSTER_API, Method.BARE_METAL)


class Milestone(StrEnum):
    """The events that show an install's progress, in order. No method has them all."""

    CONFIG_WRITTEN = "config-written"  # the install config or the manifests
    BOOT_FILES_WRITTEN = "boot-files-written"  # Ignition files, or an ISO
    PROVISIONING_BEGUN = "provisioning-begun"
    MACHINES_REQUESTED = "machines-requested"  # the network is ready
    HOSTS_REGISTERED = "hosts-registered"  # with the assisted service
    HOSTS_VALIDATED = "hosts-validated"
    BOOTSTRAP_BEGUN = "bootstrap-begun"
    RELEASE_PULLED = "release-pulled"
    API_UP = "api-up"
    CONTROL_PLANE_UP = "control-plane-up"  # the bootstrap host's etcd member has yet to leave
    BOOTSTRAP_COMPLETE = "bootstrap-complete"
    DISK_WRITTEN = "disk-written"  # on a single node
    OPERATORS_READY = "operators-ready"
    COMPLETE = "complete"

    @property
    def position(self) -> int:
        return list(Milestone).index(self)

    @property
    def phase(self) -> Phase:
        """Return the phase that is under way once this is reached."""
        return [p for p, first in FIRST_MILESTONES.items() if first.position <= self.position][-1]


FIRST_MILESTONES = {
    Phase.CONFIG: Milestone.CONFIG_WRITTEN,
    Phase.INFRASTRUCTURE: Milestone.BOOT_FILES_WRITTEN,
    Phase.API: Milestone.BOOTSTRAP_BEGUN,
    Phase.BOOTSTRAP: Milestone.API_UP,
    Phase.OPERATORS: Milestone.BOOTSTRAP_COMPLETE,
    Phase.DONE: Milestone.COMPLETE,
}


class Outcome(StrEnum):
    """How the latest install attempt ended, if it did."""

    UNKNOWN = "unknown"  # there is no log
    UNFINISHED = "unfinished"  # running, interrupted, or waiting for the user's next command
    FAILED = "failed"
    COMPLETE = "complete"
    DESTROYED = "destroyed"


class Activity(StrEnum):
    """What the installer was doing when its log ends, where the outcome alone does not say."""

    PREPARED = "prepared"  # its command succeeded, and the next step is the user's
    WAITING = "waiting"
    OVERDUE = "overdue"  # its own time limit has passed without a word
    INTERRUPTED = "interrupted"
    OVERTAKEN = "overtaken"  # it gave up, and the cluster got further all the same


@dataclass(frozen=True, slots=True)
class Sighting:
    """The first line in which the installer speaks of a host that has registered."""

    host: str  # its name, or its id until it has sent its inventory
    line: Evidence


@dataclass(frozen=True, slots=True)
class RollCall:
    """The hosts of an agent-based install that the installer's log speaks of."""

    hosts: tuple[Sighting, ...] = ()
    whole: bool = False  # it has the debug lines, which speak of every host
    last_line: int = 0  # the latest news of a host, or of the cluster's validations


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the latest install attempt got. Every phase before `phase` is complete."""

    phase: Phase = Phase.CONFIG
    outcome: Outcome = Outcome.UNKNOWN
    bootstrap_removed: bool = False
    started_at: datetime | None = None
    last_logged_at: datetime | None = None
    evidence: tuple[Evidence, ...] = ()
    first_line: int = 1  # of the attempt, in the installer's log
    advanced_at_line: int = 0  # errors before it were overtaken by a milestone or a later run
    gather_failure: Evidence | None = None  # the installer's own SSH got no answer
    method: Method | None = None
    reached: Milestone | None = None  # the furthest
    activity: Activity | None = None
    waits_until: datetime | None = None  # the limit of the installer's latest wait
    created: bool = False  # the log shows the attempt's beginning, so no host is older than it
    polled_at: datetime | None = None  # when it last said what it is still waiting for
    host_failed: bool = False  # in the assisted service, which does not try a host again
    destroy_begun: bool = False
    inferred: bool = False  # the phase is proved by other evidence than the installer's log
    roll_call: RollCall = RollCall()

    def label(self, phase: Phase) -> str:
        if phase is Phase.INFRASTRUCTURE and self.method and not self.method.provisions:
            return "Hosts"
        return "API up" if phase is Phase.API else phase.value.capitalize()

    def has_reached(self, milestone: Milestone) -> bool:
        furthest = self.reached.position if self.reached else -1
        return furthest >= milestone.position or self.passed(milestone.phase)

    @property
    def known(self) -> bool:
        """Return whether enough is known to show the install's phases."""
        unknown = self.outcome is Outcome.UNKNOWN and not self.inferred
        return not unknown and self.outcome is not Outcome.DESTROYED

    def passed(self, phase: Phase) -> bool:
        return self.phase.position > phase.position or self.phase is Phase.DONE
