"""Recognises the installer's messages about milestones, failures and the install method."""

import re
from datetime import timedelta

from bootmedic.core.model.progress import Method, Milestone, Phase

BANNER = re.compile(r"OpenShift Installer (\S+)")
OVERRIDE = re.compile(r"Found override for release image(?: \((\S+)\))?")
NEW_CLUSTER = re.compile(
    r'\s*(Consuming "?(Install|Agent) Config|Generating "?Cluster ID|Creating infrastructure res)'
    r'|failed to fetch .*failed to load asset "Install Config"'
)
CREATES = re.compile(r'Fetching "?[A-Z]')  # `wait-for`, `gather` and `destroy` only load assets
COMMAND_DONE = re.compile(
    r"[\w-]+ created in: |Generated (minimal )?ISO at|PXE boot artifacts created in"
    r"|It is now safe to remove the bootstrap"
)
BOOTSTRAP_REMOVED = re.compile(r"Destroying the bootstrap res|Finished destroying bootstrap res")
DESTROYED = re.compile(r"Uninstallation complete")
PURGED = re.compile(r'Purging asset "(Metadata|Terraform Variables)"')  # `create` can say it too
DESTROYING = re.compile(
    r"search for (and delete )?matching \w+ by tag|Deleting (libvirt domains|openstack servers)"
)
GATHERING = re.compile(r"Pulling debug logs from the bootstrap machine")
POLLED = re.compile(r"Still waiting for ")
VALIDATION = re.compile(r"(Host \S+|Cluster) validation: ")
AGENT_HOST = re.compile(r"Host:? ([\w.-]{0,253})(?: validation: |: |, reached |,? updated status )")
NOT_READY = re.compile(r"Cluster is not ready for install")
HOST_FAILED = re.compile(r"Host: \S+ reached installation stage Failed")
CLUSTER_IN_ERROR = re.compile(r"Cluster has hosts in error")
GENERATED = re.compile(r'Generating "?([A-Z][\w ]+)')
# Older installers announce no success: a command that ends with this asset has done its work.
LAST_ASSETS = {
    "Openshift Manifests": Milestone.CONFIG_WRITTEN,
    "Metadata": Milestone.BOOT_FILES_WRITTEN,
}
BOOTSTRAP_FAILED = re.compile(r"Bootstrap failed to complete")
INITIALISING = re.compile(r"Waiting up to .* to initialize")
INTERRUPTED = re.compile(r"^Received interrupt signal|^failed to fetch .*: interrupt$")
NO_ANSWER_TO_GATHER = re.compile(
    r"dial tcp \S{1,60}:22: (connect: )?(.{0,20}time.{0,2}out|no route)"
)

_MILESTONES = {
    Milestone.CONFIG_WRITTEN: r"(Install-Config|Manifests|Cluster-Manifests) created in",
    Milestone.BOOT_FILES_WRITTEN: r"(Single-Node-)?Ignition-Configs? created in"
    r"|Generated (minimal )?ISO at|PXE boot artifacts created in"
    r"|Waiting for cluster install to initialize",
    Milestone.PROVISIONING_BEGUN: r"Creating infrastructure res"
    r"|Waiting up to .* for network infrastructure",
    Milestone.MACHINES_REQUESTED: r"Waiting up to .* for machines .*to provision"
    r"|(module\.masters\.)?ironic_node_v1\.\S+: Creating",
    Milestone.HOSTS_REGISTERED: rf"Agent Rest API Initialized|{NOT_READY.pattern}"
    rf"|{VALIDATION.pattern}",
    Milestone.HOSTS_VALIDATED: r"Cluster is ready for install|Preparing cluster for installation"
    r"|Host \S+ updated status from \S+ to preparing-for-installation",
    Milestone.BOOTSTRAP_BEGUN: r"(Waiting up to .* for|Still waiting for) (the )?Kubernetes API"
    r"|Cluster installation in progress|Host: \S+ reached installation stage",
    Milestone.API_UP: r"API v\S+ up|Waiting up to .* for bootstrapping to complete"
    r"|(Bootstrap|Cluster) Kube API Initialized",
    Milestone.CONTROL_PLANE_UP: r"Waiting for the bootstrap etcd member to be removed",
    Milestone.BOOTSTRAP_COMPLETE: r"Bootstrap status: complete|Bootstrap etcd member has been rem"
    r"|It is now safe to remove the bootstrap|(cluster b|B)ootstrap is complete"
    rf"|OPENSHIFT_INSTALL_PRESERVE_BOOTSTRAP|{BOOTSTRAP_REMOVED.pattern}|{INITIALISING.pattern}"
    r"|Still waiting for the cluster to initialize",
    Milestone.OPERATORS_READY: r"Cluster is initialized",
    Milestone.COMPLETE: r"Install complete!",
}
# The phase that the error proves was reached, in a log whose beginning is lost.
_FAILURES = {
    Phase.API: r"waiting for Kubernetes API(?! ?: Get)",
    Phase.BOOTSTRAP: r"failed to wait for bootstrapping to complete|waiting for bootstrap-complete",
    Phase.OPERATORS: r"failed to initialize the cluster|cluster operators? .* not stable",
    Phase.INFRASTRUCTURE: r'failed to generate asset "Cluster"|failure applying terraform'
    r"|infrastructure was not ready within",
    Phase.CONFIG: r"^(Error executing openshift-install: )?failed to fetch (?-i:[A-Z])",
}
_METHODS = {
    Method.AGENT: r"Agent Installer (ISO|PXE|Artifacts)|Agent Rest API|Generated (minimal )?ISO at"
    r"|Waiting for cluster install to initialize|^(Host \S+|Cluster) validation: "
    r"|bootstrap process timed out|Bootstrap Kube API Initialized|reached installation stage",
    Method.SINGLE_NODE: r"^Single-Node-Ignition-Config created in",
    Method.BARE_METAL: r"ironic_node_v1|for bare ?metal control plane",
    Method.CLUSTER_API: r"[Ll]ocal Cluster API|for network infrastructure to become"
    r"|for machines .*to provision|provision control-plane machines"
    r"|infrastructure (is|was) not ready"
    r"|resources after infrastructure ready|failed during pre-provisioning",
    Method.TERRAFORM: r"apply(ing| using)? [Tt]erraform|^Terraform has been|^Apply complete!",
}
_MACHINES_LATE = re.compile(
    r"failed to provision control-plane machines|control-plane machines were not provisioned"
    r"|machines are not ready"
)
_LIMIT = re.compile(r"Waiting up to (?:(\d{1,3})h)?(?:(\d{1,4})m)?(?:\d+s)? ")


def _any(patterns: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{name}>{each})" for name, each in patterns.items()))


_ANY_MILESTONE = _any({key.name: pattern for key, pattern in _MILESTONES.items()})
_ANY_METHOD = _any({key.name: pattern for key, pattern in _METHODS.items()})
_EACH_FAILURE = {phase: re.compile(each, re.IGNORECASE) for phase, each in _FAILURES.items()}


def milestone_in(message: str) -> Milestone | None:
    found = _ANY_MILESTONE.match(message)
    return Milestone[found.lastgroup] if found and found.lastgroup else None


def method_in(message: str) -> Method | None:
    found = _ANY_METHOD.search(message)
    return Method[found.lastgroup] if found and found.lastgroup else None


def failed_phase(message: str) -> Phase | None:
    return next((phase for phase, each in _EACH_FAILURE.items() if each.search(message)), None)


def reports_failure(message: str) -> bool:
    return bool(failed_phase(message) or BOOTSTRAP_FAILED.search(message))


def proved_by_failure(message: str) -> Milestone | None:
    """Return the milestone that an error about the infrastructure proves was reached."""
    if _MACHINES_LATE.search(message):
        return Milestone.MACHINES_REQUESTED
    return Milestone.PROVISIONING_BEGUN if failed_phase(message) is Phase.INFRASTRUCTURE else None


def time_limit(message: str) -> timedelta | None:
    found = _LIMIT.match(message)
    return timedelta(hours=int(found[1] or 0), minutes=int(found[2] or 0)) if found else None
