"""Names the next log to fetch: the one that usually shows the cause, and has not been read."""

from bootmedic.core.diagnosis.installer_commands import installer
from bootmedic.core.diagnosis.platforms import own_command
from bootmedic.core.model.fix import Instruction
from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import INSTALLER_LOG, LogKind
from bootmedic.core.model.progress import Method, Milestone, Phase
from bootmedic.core.model.snapshot import Snapshot

_OF_A_HOST = (LogKind.JOURNAL, LogKind.CONSOLE)


def next_to_fetch(snapshot: Snapshot) -> Instruction:
    progress, files = snapshot.progress, [log.file for log in snapshot.logs]
    roles = {file.role for file in files if file.kind is LogKind.JOURNAL}
    unplaced = any(file.kind in _OF_A_HOST and file.role is None for file in files)
    on_hosts = progress.passed(Phase.INFRASTRUCTURE) and not progress.passed(Phase.BOOTSTRAP)
    if progress.method in (Method.AGENT, Method.ASSISTED):
        if progress.passed(Phase.CONFIG) and not (progress.passed(Phase.BOOTSTRAP) or roles):
            return Instruction(
                "Fetch the rendezvous host's logs, and open them here.",
                "ssh core@RENDEZVOUS-HOST agent-gather -O > agent-gather.tar.xz",
            )
    elif on_hosts or progress.reached is Milestone.MACHINES_REQUESTED:
        if Role.BOOTSTRAP not in roles and not unplaced:
            return Instruction(
                "Fetch the bootstrap host's journal (`journalctl -b` there, or the installer's "
                "log bundle), and open it here.",
                installer(snapshot, "gather", "bootstrap"),
            )
        alone = progress.method is Method.SINGLE_NODE
        if progress.phase is Phase.BOOTSTRAP and Role.MASTER not in roles and not alone:
            return Instruction(
                "Fetch a control-plane host's journal (`journalctl -b`), and open it here. If SSH "
                "does not answer there, fetch its console."
            )
    gathered = any("namespaces/" in file.id for file in files)
    if progress.passed(Phase.BOOTSTRAP) and not gathered:
        rebooted = progress.has_reached(Milestone.DISK_WRITTEN) or progress.started_at
        if progress.method is Method.SINGLE_NODE and not rebooted and not unplaced:
            return Instruction(
                "Fetch the host's whole journal (`journalctl -b`), and open it here."
            )
        return Instruction("Collect a must-gather, and open it here.", "oc adm must-gather")
    if not (progress.created or (snapshot.cluster.version and progress.started_at)):
        return Instruction(
            f"Open the whole install directory: its hidden {INSTALLER_LOG} records the whole "
            "attempt."
        )
    return export(snapshot, "The usual logs have all been read. Send them to support in a bundle.")


def export(snapshot: Snapshot, text: str) -> Instruction:
    command = own_command(snapshot, "bundle", "-o", "bundle.tar.gz")
    return Instruction(text, command, exports=True)
