"""Recognises the lines that show what followed an error: milestones, and units' results."""

import re
from enum import Enum
from typing import NamedTuple

from bootmedic.core.model.logs import LogFile, LogKind, Tool
from bootmedic.core.model.progress import Method, Milestone
from bootmedic.core.sources.records.joining import UNIT_FAILED

# Newer systemd prints a unit's name before its description.
_DONE = r"(?:Finished|Started) (?:\S+\.service - )?"

# What a host's own logs prove. The installer's messages are read with its attempts.
# These mark the moment itself, so they overtake the errors before them.
COMPLETIONS = {
    Milestone.RELEASE_PULLED: (
        f"{_DONE}Download the OpenShift Release Image",
        r"release-image\.service succeeded",
    ),
    Milestone.BOOTSTRAP_COMPLETE: (r"bootkube\.service (?:complete|succeeded)\r?$",),
    Milestone.DISK_WRITTEN: (r"install-to-disk\.sh\[\d+\]: Install complete",),
}
# These are logged at some time after it, and again whenever their unit starts again.
SIGNS = {
    Milestone.HOSTS_VALIDATED: (
        "Updated status of the cluster to preparing-for-installation",
        r"\]: All \d+ hosts are ready\.",
    ),
    Milestone.BOOTSTRAP_BEGUN: (
        r"Starting (?:\S+\.service - )?(?:Download the OpenShift Release Image|Node Image Pull)",
    ),
    Milestone.RELEASE_PULLED: (
        r"Rendering (?:Cluster Version Operator|MCO) [Mm]anifests",
        "Starting temporary bootstrap control plane",
    ),
    Milestone.API_UP: (r"\]: API is up\r?$",),
}


class Reached(NamedTuple):
    """A milestone that a line proves, and whether it was reached at that very line."""

    milestone: Milestone
    just_then: bool


class Marker(Enum):
    """The patterns of lines that change how the errors around them count."""

    UNIT_FAILED = (UNIT_FAILED,)
    UNIT_SUCCEEDED = (
        r"(?P<unit>[\w@.-]+)\.service: (?:Succeeded|Deactivated successfully)",
        r"Finished (?P<unit>[\w@.-]+)\.service",
    )
    UNIT_RESTARTED = (r"(?P<unit>[\w@.-]+)\.service: (?:Scheduled restart job|Service RestartSec)",)
    REBOOTED = (r"^-- (?:Reboot|Boot \w+) --",)
    LOGS_GATHERED = ("Log bundle written to ",)
    FATAL = (r"F\d{4} \d\d:\d\d:\d\d", "level=fatal", "panic: ")
    CAUSED_BY = ("Caused by:",)


_METHODS = {
    Method.AGENT: r"agent-gather|agent-register-cluster|start-cluster-installation|journal\.export",
    Method.ASSISTED: r"assisted-(?:service|installer)",
    Method.SINGLE_NODE: r"install-to-disk|bootstrap-in-place",
    Method.BARE_METAL: r"\bironic\b|master-bmh-update",
}
_TOOLS = {
    Tool.OC_MIRROR: r"\boc[- ]mirror\b|Writing image mapping to|Rendering catalog image",
    Tool.OC_RELEASE: r"\boc adm release \w|info: Mirroring \d+ images|info: Planning completed"
    r"|(?m:^)error: unable to (?:push|copy layer|retrieve release image info|extract)",
    Tool.COREOS_INSTALLER: r"\bcoreos-installer\b|Resetting partition table|Read disk \S+ \w+/"
    r"|Installing (?:Fedora|Red Hat Enterprise Linux|CentOS Stream) CoreOS",
    Tool.OC: r"(?m:^)(?:oc\b|.{0,80}[$#] (?:\./)?oc \w|Error from server[ :]|NAME +[A-Z]{4,} +[A-Z]"
    r"|The connection to the server \S+ was refused|Unable to connect to the server: )",
}
_PROMPTED_INSTALLER = re.compile(r"openshift-(?:baremetal-)?install ")


def method_of(file: LogFile, head: str) -> Method | None:
    """Guess the install method from a host log's name and start. Pods' logs prove nothing."""
    if file.kind in (LogKind.CONTAINER, LogKind.INSTALLER) or "host_service_logs/" in file.id:
        return None
    text = f"{file.id}\n{head}"
    return next((method for method, each in _METHODS.items() if re.search(each, text)), None)


def tool_of(file: LogFile, head: str) -> Tool | None:
    """Guess which program wrote a loose file, from its name and start."""
    if file.kind is not LogKind.OTHER or _PROMPTED_INSTALLER.search(head):
        return None
    if method_of(file, head) is Method.SINGLE_NODE:  # there a unit runs coreos-installer
        return None
    text = f"{file.title}\n{head}"
    return next((tool for tool, each in _TOOLS.items() if re.search(each, text)), None)
