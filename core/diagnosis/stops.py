"""Describes where an install stopped, in words that fit its method."""

from typing import NamedTuple

from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.logs import LogKind, Tool
from bootmedic.core.model.progress import (
    FIRST_MILESTONES,
    Activity,
    Method,
    Milestone,
    Outcome,
    Phase,
    Progress,
)
from bootmedic.core.model.snapshot import Snapshot


class Stop(NamedTuple):
    """Where an install stopped, what that means, and what to check."""

    where: str
    meaning: str
    next_step: str


_BEFORE_ANYTHING = Stop(
    "before it created anything",
    "The installer rejected its inputs, or one of its checks failed.",
    "Correct what the installer's last message names.",
)
_ASSISTED = (Method.AGENT, Method.ASSISTED)
_ANY: tuple[Method, ...] = ()

# By the last milestone reached, and the methods that the words fit. The first that fits is used.
_STOPS: tuple[tuple[Milestone, tuple[Method, ...], Stop], ...] = (
    (Milestone.CONFIG_WRITTEN, _ANY, _BEFORE_ANYTHING),
    (
        Milestone.BOOT_FILES_WRITTEN,
        _ASSISTED,
        Stop(
            "while waiting for the hosts to boot from the ISO",
            "The rendezvous host never answered the installer.",
            "Check that the host with the rendezvous address has booted from this ISO, and that "
            "this computer reaches it on port 8090.",
        ),
    ),
    (
        Milestone.BOOT_FILES_WRITTEN,
        _ANY,
        Stop(
            "while waiting for the hosts to boot",
            "The installer has written the files that the hosts boot from, and none has answered.",
            "Check that each host has booted, and was given its Ignition file.",
        ),
    ),
    (
        Milestone.PROVISIONING_BEGUN,
        _ANY,
        Stop(
            "while creating the infrastructure",
            "A resource could not be created, or was not ready in time.",
            "Look up the failed request in the platform's own activity log.",
        ),
    ),
    (
        Milestone.MACHINES_REQUESTED,
        (Method.BARE_METAL,),
        Stop(
            "while provisioning the control-plane hosts",
            "Ironic, on the bootstrap host, did not get every host inspected and imaged.",
            "Watch a host's console while its BMC boots it.",
        ),
    ),
    (
        Milestone.MACHINES_REQUESTED,
        _ANY,
        Stop(
            "while waiting for its machines",
            "The machines were requested, but did not all become ready. They may be waiting for "
            "their Ignition config, which the bootstrap host serves once it has the release.",
            "Check that the machines exist and run, and look at a control-plane host's console.",
        ),
    ),
    (
        Milestone.HOSTS_REGISTERED,
        _ANY,
        Stop(
            "while waiting for the hosts to pass their validations",
            "Nothing is written to any disk until every host has registered and passes them all.",
            "Check that every host has booted from the ISO, and mend each failing validation.",
        ),
    ),
    (
        Milestone.HOSTS_VALIDATED,
        _ANY,
        Stop(
            "while preparing the hosts",
            "The hosts passed their validations, but the installation itself did not begin.",
            "Check that every host can pull the release's images.",
        ),
    ),
    (
        Milestone.BOOTSTRAP_BEGUN,
        _ANY,
        Stop(
            "while waiting for the Kubernetes API",
            "The temporary control plane did not start, or the installer cannot reach it.",
            "Check that the bootstrap host runs and can pull the release (the units "
            "node-image-pull, from 4.19, and release-image), and that the API's name leads to it.",
        ),
    ),
    (
        Milestone.RELEASE_PULLED,
        _ANY,
        Stop(
            "while waiting for the Kubernetes API",
            "The bootstrap host has the release, but its temporary control plane did not start, "
            "or the installer cannot reach it.",
            "Check that bootkube runs there, and that the API's name leads to it on port 6443.",
        ),
    ),
    (
        Milestone.API_UP,
        (Method.SINGLE_NODE,),
        Stop(
            "while waiting for bootstrapping to complete",
            "The temporary API came up on the live ISO, but bootstrapping did not finish there.",
            "Check that the host resolves its own api-int name, and has enough memory.",
        ),
    ),
    (
        Milestone.API_UP,
        _ANY,
        Stop(
            "while waiting for bootstrapping to complete",
            "The temporary API came up, but the control-plane hosts did not take over from it.",
            "Check that every control-plane host has booted, and has become a ready node.",
        ),
    ),
    (
        Milestone.CONTROL_PLANE_UP,
        _ANY,
        Stop(
            "while waiting for the bootstrap host's etcd member to leave",
            "The control plane runs, but etcd has not yet taken in all its permanent members. "
            "Until it has, it needs the bootstrap host, and the installer waits without a limit.",
            "Keep the bootstrap host running, and see what `oc describe clusteroperator etcd` "
            "says that it lacks.",
        ),
    ),
    (
        Milestone.BOOTSTRAP_COMPLETE,
        (Method.SINGLE_NODE,),
        Stop(
            "after bootstrapping, before the node was up from its own disk",
            "The host must now write its disk, reboot from it, and start the cluster's operators.",
            "Check that the host has rebooted from its disk, and not from the ISO again.",
        ),
    ),
    (
        Milestone.BOOTSTRAP_COMPLETE,
        _ANY,
        Stop(
            "while waiting for the cluster's operators",
            "The control plane runs, but some operators did not become available.",
            "Check that the workers have become ready nodes: most late operators wait for them.",
        ),
    ),
    (
        Milestone.DISK_WRITTEN,
        _ANY,
        Stop(
            "while waiting for the cluster's operators",
            "The host has written its disk, but not all the operators became available.",
            "Check that the host has rebooted from its disk, and not from the ISO again.",
        ),
    ),
    (
        Milestone.OPERATORS_READY,
        _ANY,
        Stop(
            "in its last checks",
            "The release was applied, but the console's route was not found, or some operators "
            "did not settle.",
            "See which operators `oc get clusteroperators` still shows as progressing.",
        ),
    ),
)
_API_OUT_OF_REACH = Stop(
    "while waiting for the Kubernetes API",
    "The API did come up, but the installer got no answer from it in time.",
    "Check that the API's name resolves on the installer's computer, and that the load balancer "
    "passes port 6443 on.",
)


def stop_of(progress: Progress) -> Stop:
    """Describe what the install was waiting for: the first milestone that it did not reach."""
    reached = progress.reached or FIRST_MILESTONES[progress.phase]
    if progress.phase is Phase.API and reached.phase is not Phase.API:
        return _API_OUT_OF_REACH
    if progress.reached is None and progress.phase is Phase.INFRASTRUCTURE:
        by_hand = progress.method and not progress.method.provisions
        reached = Milestone.BOOT_FILES_WRITTEN if by_hand else Milestone.PROVISIONING_BEGUN
    return next(
        stop
        for milestone, methods, stop in _STOPS
        if milestone is reached and (not methods or progress.method in methods)
    )


def tool_of(snapshot: Snapshot) -> Tool | None:
    """Return the program, other than the installer, that wrote all of the case's logs."""
    tools = {log.tool for log in snapshot.logs if log.file.kind is not LogKind.STATUS}
    alone = len(tools) == 1 and snapshot.progress.outcome is Outcome.UNKNOWN
    return tools.pop() if alone and snapshot.cluster.kind is DirectoryKind.LOG_ONLY else None


def state_of(snapshot: Snapshot) -> str:
    """Describe the install's state in one sentence, without a full stop."""
    progress, activity = snapshot.progress, snapshot.progress.activity
    if progress.outcome is Outcome.DESTROYED:
        return "This cluster has been destroyed"
    if progress.destroy_begun:
        return "Destroying this cluster was begun, and has not finished"
    if progress.outcome is Outcome.COMPLETE:
        late = activity is Activity.OVERTAKEN
        return "The install completed" + (" after the installer gave up" if late else "")
    if tool := tool_of(snapshot):
        return f"This is output of {tool}, not of the installer"
    if not progress.known:
        return "How far the install got is unknown"
    where = stop_of(progress).where
    if progress.outcome is Outcome.FAILED:
        return f"The install failed {where}"
    if activity is Activity.INTERRUPTED:
        return f"The installer was interrupted {where}"
    if activity is Activity.OVERTAKEN:
        return "Bootstrapping finished after the installer gave up"
    if progress.outcome is Outcome.UNKNOWN:
        return _REACHED.get(progress.reached, "Bootstrapping had begun")
    if progress.phase is Phase.CONFIG:
        if progress.reached is None and snapshot.cluster.kind is DirectoryKind.LOG_ONLY:
            return "The installer had read its config, and the log shows no more"
        return "The installer has written its files, and has not waited for the cluster yet"
    if activity is Activity.PREPARED and not progress.inferred:
        return _prepared(progress)
    doing = where.removeprefix("while ")
    if activity is Activity.OVERDUE and not progress.inferred:
        return f"The installer's log breaks off {where}"
    if activity is Activity.WAITING and progress.last_logged_at and doing != where:
        return f"The install is still {doing}"
    return f"The install was last seen {doing}"


_REACHED: dict[Milestone | None, str] = {
    Milestone.HOSTS_VALIDATED: "The hosts had passed their validations",
    Milestone.RELEASE_PULLED: "The bootstrap host had pulled the release",
    Milestone.API_UP: "The cluster's API had come up",
    Milestone.BOOTSTRAP_COMPLETE: "Bootstrapping was complete",
    Milestone.DISK_WRITTEN: "The node had written its disk",
}


def _prepared(progress: Progress) -> str:
    if progress.passed(Phase.BOOTSTRAP):
        return "Bootstrapping is complete, and the installer has not waited for the rest"
    if progress.method in _ASSISTED:
        return "The ISO is ready, and the installer has not waited for the hosts yet"
    return "The Ignition files are ready, and the installer has not waited for the hosts yet"
