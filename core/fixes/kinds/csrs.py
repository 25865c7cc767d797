"""Approves the certificate requests of hosts that are known, and of no others."""

import shlex
from contextlib import suppress

from bootmedic.core.diagnosis.kube_csrs import waiting
from bootmedic.core.errors import Refusal
from bootmedic.core.fixes.errors import NotApplicable, NothingToDo, Unproven
from bootmedic.core.fixes.protocol import ChangeHandler, Fix, PlanContext, RunContext
from bootmedic.core.fixes.source import Source
from bootmedic.core.fixes.targets import api_answers, api_report, cluster_account
from bootmedic.core.kube import paths
from bootmedic.core.kube.client import object_path
from bootmedic.core.kube.errors import Conflict, KubeError
from bootmedic.core.kube.objects import records_of
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import Change, FixPlan, Parameter, Risk
from bootmedic.core.model.kube import Csr, CsrKind, CsrState, KubeReport, Node, Part, host_called
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.sources.data import Data
from bootmedic.core.wording import count, listing

_BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
_MOST_NOTES = 8


def doubt(snapshot: Snapshot, report: KubeReport, csr: Csr) -> str:
    """Return why a person must judge a request, or nothing if it is plainly a known host's."""
    node = next((each for each in report.nodes if each.name == csr.node), None)
    node_addresses = [each.address for each in node.addresses] if node else []
    # What a request claims never decides whose it is.
    host = host_called(snapshot.hosts, csr.node, node_addresses)
    if host is None or host.guessed or not host.role.is_node:
        return "no known host has that name"
    for other in report.nodes:
        addresses = [each.address for each in other.addresses]
        if other is not node and host_called(snapshot.hosts, other.name, addresses) is host:
            return f"{host.name} is a node already, as {other.name}"
    itself = csr.requester == f"system:node:{csr.node}"
    if not csr.usual:
        return "it asks for more than a kubelet does"
    if csr.kind is CsrKind.CLIENT:
        return "" if itself or csr.requester == _BOOTSTRAPPER else f"it comes from {csr.requester}"
    if not itself:
        return f"it comes from {csr.requester}"
    addresses = [*node_addresses, *(each.address for each in host.addresses)]
    names = [csr.node, host.full_name or csr.node, *(_own_names(node, addresses) if node else ())]
    known = {_plain(name) for name in (*addresses, *names)}
    strange = [name for name in (*csr.addresses, *csr.dns_names) if _plain(name) not in known]
    return f"it also claims {listing(strange)}" if strange else ""


def _plain(name: str) -> str:
    return name.lower().removesuffix(".")


def _own_names(node: Node, addresses: list[str]) -> list[str]:
    """Return the node's DNS names that begin with its name, its id or one of its addresses.

    A kubelet can list any name in its node's status, such as the API's, so that is not enough.
    """
    spelt = (f"{word}-{each.replace('.', '-')}" for each in addresses for word in ("ip", "ec2"))
    labels = {_plain(node.name).partition(".")[0], node.instance_id, *spelt}
    return [name for name in node.dns_names if _plain(name).partition(".")[0] in labels]


def _sorted_out(snapshot: Snapshot, report: KubeReport) -> tuple[list[Csr], list[str]]:
    pending = [(k.newest, doubt(snapshot, report, k.newest)) for k in waiting(snapshot, report)]
    doubts = [
        f"Not approved: {csr.name}, for {csr.node}, because {why}." for csr, why in pending if why
    ]
    return [csr for csr, why in pending if not why], doubts


def _offered(snapshot: Snapshot, finding: Finding) -> bool:
    return api_answers(snapshot, finding) and bool(
        _sorted_out(snapshot, snapshot.kube or KubeReport())[0]
    )


def _plan(planning: PlanContext) -> FixPlan:
    snapshot = planning.snapshot
    approvable, doubts = _sorted_out(snapshot, api_report(snapshot, Part.CSRS))
    if only := planning.request.host:
        approvable = [
            c for c in approvable if (h := host_called(snapshot.hosts, c.node)) and h.name == only
        ]
    if not approvable and doubts:
        raise NotApplicable(" ".join(doubts[:3]), "If a machine is yours, add it as a host first.")
    if not approvable:
        raise NothingToDo("No kubelet is waiting for a certificate.")
    changes = [
        Change(
            "approve",
            f"Approve {csr.name}, the {csr.kind} certificate of {csr.node}",
            csr.name,
            shlex.join(["oc", "adm", "certificate", "approve", csr.name]),
        )
        for csr in approvable
    ]
    serving = {csr.node for csr in approvable if csr.kind is CsrKind.SERVING}
    joining = [c.node for c in approvable if c.requester == _BOOTSTRAPPER and c.node not in serving]
    changes += (
        Change(
            "approve-serving",
            f"Wait for {node} to ask for its serving certificate, and approve that if it claims "
            "only the node's own names",
            node,
            "oc get csr",
        )
        for node in joining
    )
    nodes = list(dict.fromkeys(csr.node for csr in approvable))
    more = [f"And {len(doubts) - _MOST_NOTES} more."] * (len(doubts) > _MOST_NOTES)
    return FixPlan(
        "",
        f"Approve the certificates of {listing(nodes, 3)}",
        account=cluster_account(snapshot),
        changes=tuple(changes),
        risk=Risk.MEDIUM,
        caution="An approved machine becomes a node, and can read the secrets of its pods. Each "
        "request names one of this cluster's known hosts.",
        undo="An approval cannot be taken back.",
        notes=(*doubts[:_MOST_NOTES], *more),
        proof="bootmedic waits until each is a node with no request pending.",
        afterwards=planning.afterwards,
        expects=tuple(Parameter("node", node) for node in nodes),
    )


def _fresh(work: RunContext, part: Part = Part.CSRS) -> tuple[Snapshot, KubeReport]:
    work.context.refresh([Source.API], None, work.cancel)
    snapshot = work.context.diagnosis().snapshot
    return snapshot, api_report(snapshot, part)


def _require_plain(name: str, request: Data, work: RunContext) -> None:
    """Judge the request again: a kubelet chooses its name, so it may not be the one shown."""
    snapshot = work.context.diagnosis().snapshot
    csr = next(iter(records_of(Part.CSRS, [request])), None)
    why = "it is not the request that the plan showed"
    if isinstance(csr, Csr) and csr.node in work.plan.expected("node"):
        why = doubt(snapshot, snapshot.kube or KubeReport(), csr)
    if why:
        raise Refusal(f"{name} was not approved, because {why}.", "Find out whose it is.")


def _approve_named(name: str, work: RunContext) -> str | None:
    with suppress(Conflict):  # the cluster's own approver may have come first
        return _read_and_approve(name, work)
    return _read_and_approve(name, work)


def _read_and_approve(name: str, work: RunContext) -> str | None:
    with work.context.api(work.cancel) as api:
        collection = api.served(*paths.CSRS)
        if collection is None:
            raise KubeError("The API has no certificate requests.")
        csr = api.get(object_path(collection, name))
        verdicts = {each["type"].text for each in csr["status"]["conditions"]}
        if verdicts & {"Denied", "Failed"}:
            raise Refusal(f"Somebody has denied {name} meanwhile.", "Check again.")
        if "Approved" in verdicts:
            return None
        _require_plain(name, csr, work)
        approval = {
            "type": "Approved",
            "status": "True",
            "reason": "Bootmedic",
            "message": work.mark,
        }
        whole = dict(csr.value) if isinstance(csr.value, dict) else {}
        api.put(
            object_path(collection, name, "approval"),
            whole | {"status": {"conditions": [approval]}},
        )
    return f"{name} was approved."


def _approve_serving(change: Change, work: RunContext) -> str | None:
    for _ in work.tries(3):
        snapshot, report = _fresh(work)
        own = [c for c in report.csrs if c.node == change.resource and c.kind is CsrKind.SERVING]
        asking = [k.newest for k in waiting(snapshot, report) if k.newest in own]
        if asking and any(node.name == change.resource for node in report.nodes):
            return _approve_named(asking[0].name, work)
        if not asking and any(csr.state is CsrState.APPROVED for csr in own):
            return None
    raise Refusal(
        f"{change.resource} has not asked for a serving certificate.",
        "Read its kubelet's journal, and finish this fix later.",
    )


def _have_joined(work: RunContext) -> str:
    nodes = work.plan.expected("node")
    work.say("Waiting for the nodes…")
    for _ in work.tries(3):
        snapshot, report = _fresh(work)
        pending = {kubelet.newest.node for kubelet in waiting(snapshot, report)}
        joined = {node.name for node in report.nodes}
        if not (late := [node for node in nodes if node in pending or node not in joined]):
            return f"{count(len(nodes), 'node has', 'nodes have')} joined, with no request pending."
    raise Unproven(
        f"{listing(late)} has not joined, or is still waiting.", "Check again in a minute."
    )


FIXES = (
    Fix(
        "approve-csrs",
        "Approve the known hosts",
        ("csrs-pending",),
        _plan,
        _have_joined,
        _offered,
        (Source.API,),
        {
            "approve": ChangeHandler(lambda change, work: _approve_named(change.resource, work)),
            "approve-serving": ChangeHandler(_approve_serving),
        },
        acts_on=Source.API,
        verify_timeout=180,
    ),
)
