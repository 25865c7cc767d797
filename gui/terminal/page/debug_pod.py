"""Leads from choosing a node to a running debug pod, through the fix's own dialog."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from bootmedic.core.fixes.kinds.debug_pod import DEBUG_POD
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.model.fix import FixRequest
from bootmedic.core.model.kube import KubeReport, host_of_node
from bootmedic.gui.dialogs.messages import tell
from bootmedic.gui.dialogs.picker import Choice, Picker
from bootmedic.gui.session import Session

Opened = Callable[[DebugPod], object]


def choose_node(session: Session, parent: QWidget, opened: Opened) -> None:
    snapshot = session.diagnosis.snapshot
    report = snapshot.kube or KubeReport()
    choices = [
        Choice(
            host.name,
            f"{'Ready' if node.ready else 'Not ready'} · {node.name}",
            partial(confirm_pod, session, parent, host.name, opened),
        )
        for node in report.nodes
        if (host := host_of_node(snapshot.hosts, node))
    ]
    if report.route is None:
        why = next((f"{gap.trouble} {gap.next_step}" for gap in report.unread), "")
        tell(parent, "A debug pod needs the cluster's API", why or "It has not answered so far.")
    elif not choices:
        tell(parent, "A debug pod needs a node", "None has joined the cluster yet.")
    else:
        hint = "It needs no SSH. You see the plan before anything is created."
        Picker(parent, "Open a terminal through a debug pod", choices, hint)


def confirm_pod(session: Session, parent: QWidget, host: str, opened: Opened) -> None:
    from bootmedic.gui.fixes.dialog import FixDialog
    from bootmedic.gui.fixes.flow import FixFlow

    flow = FixFlow(session, FixRequest(DEBUG_POD, host))
    dialog = FixDialog(flow, parent)

    def go_on(busy: bool) -> None:
        if not busy and flow.run and (pod := session.case.pods.get(flow.run.id)):
            dialog.accept()
            opened(pod)

    flow.busy_changed.connect(go_on)
