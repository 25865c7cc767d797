"""Reports degraded operators and unread parts of the API, and lists the rules about the API."""

import shlex
from collections.abc import Callable, Iterable, Iterator

from bootmedic.core.diagnosis import kube_facts as facts
from bootmedic.core.diagnosis.kube_csrs import csrs_pending
from bootmedic.core.diagnosis.kube_nodes import node_marked_accessed, nodes_missing, nodes_not_ready
from bootmedic.core.model.finding import Area, Concern, Evidence, Finding, Recovery, Severity
from bootmedic.core.model.kube import Operator, Part
from bootmedic.core.model.progress import Outcome, Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

_ANY_OTHER = "*"
# Each may fail merely because one before it has.
_ROOTS_FIRST = (
    "cloud-controller-manager",
    "network",
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "service-ca",
    "dns",
    "openshift-apiserver",
    "cloud-credential",
    "machine-config",
    "machine-api",
    "machine-approver",
    "storage",
    "ingress",
    _ANY_OTHER,
    "image-registry",
    "monitoring",
    "authentication",
    "console",
)


def operators_degraded(snapshot: Snapshot) -> Iterator[Finding]:
    failing: list[Operator] = []
    evidence: list[Evidence] = []
    for part in (Part.OPERATORS, Part.VERSION):
        known = facts.read(snapshot, part)
        if not (known and facts.is_current(snapshot, known[1])):
            continue
        report, origin = known
        own = report.operators if part is Part.OPERATORS else filter(None, [report.version])
        unhealthy = sorted(
            filter(_is_failing, own), key=lambda operator: depth_of_operator(operator.name)
        )
        evidence += facts.quoted(origin, (o.line(o.failing[0]) for o in unhealthy))
        failing += unhealthy if part is Part.OPERATORS else ()
    if not evidence:
        return
    title, explanation = "The release cannot be applied", "The cluster version says why."
    step, command = "Read its conditions.", "oc describe clusterversion version"
    if failing:
        root, others = failing[0].name, [operator.name for operator in failing[1:]]
        title = f"The {root} operator is degraded or unavailable"
        explanation = "Its own message says what it lacks."
        step = f"Start with {root}'s message."
        command = f"oc describe clusteroperator {shlex.quote(root)}"
        if others:
            title = f"{count(len(failing), 'operator')} are degraded or unavailable, {root} first"
            explanation = (
                f"Operators depend on each other, and {root} lies deepest among these: "
                f"{listing(others, 6)} may only be waiting for it."
            )
    yield Finding(
        "operators-degraded",
        Area.OPERATOR,
        Concern.INSTALL,
        facts.symptom(snapshot),
        title,
        explanation,
        facts.next_step(snapshot, step),
        evidence=tuple(evidence),
        command=command,
        weight=2,
        recovery=None if facts.is_installed(snapshot) else Recovery.WAIT,
    )


def _is_failing(operator: Operator) -> bool:
    """Return whether an operator is failing. The version is unavailable during any install."""
    ignored = ("Available",) if operator.name == "version" else ()
    return any(condition.type not in ignored for condition in operator.failing)


def depth_of_operator(name: str) -> int:
    """Return an operator's rank, which is lower the more of the others depend on it."""
    return _ROOTS_FIRST.index(name if name in _ROOTS_FIRST else _ANY_OTHER)


def api_not_read(snapshot: Snapshot) -> Iterator[Finding]:
    report, progress = snapshot.kube, snapshot.progress
    due = progress.passed(Phase.API) or progress.outcome is Outcome.UNKNOWN
    unread = [gap for gap in (report.unread if report else ()) if due or not gap.unreachable]
    if not (report and unread):
        return
    first = unread[0]
    parts = listing(list(dict.fromkeys(gap.part for gap in unread if gap.part)))
    title = (
        f"The {parts} could not be read" if first.part else "The cluster's API could not be read"
    )
    earlier = first.part is None and report.origins
    yield Finding(
        "cluster-api-not-read",
        Area.NONE,
        Concern.ACCESS,
        Severity.NOTE,
        "Another cluster's nodes and operators were left out" if first.foreign else title,
        first.trouble
        + (" What is shown of nodes and operators was recorded earlier." if earlier else ""),
        first.next_step or "Check again.",
        evidence=tuple(dict.fromkeys(Evidence(gap.source, gap.trouble) for gap in unread[:8])),
        weight=1,
    )


RULES: tuple[Callable[[Snapshot], Iterable[Finding]], ...] = (
    csrs_pending,
    nodes_missing,
    nodes_not_ready,
    operators_degraded,
    node_marked_accessed,
    api_not_read,
)
