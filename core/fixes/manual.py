"""Makes a guide for a finding that has no fix: its next step, then a new check."""

from functools import partial

from bootmedic.core.fixes.errors import NothingToDo, Unproven
from bootmedic.core.fixes.protocol import Fix, PlanContext, RunContext
from bootmedic.core.fixes.source import Source
from bootmedic.core.model.finding import Concern, Severity
from bootmedic.core.model.fix import FixPlan, Instruction
from bootmedic.core.model.snapshot import Mode


def steps_for(finding_id: str) -> Fix:
    return Fix(
        finding_id, "Show the steps", (finding_id,), _plan, partial(finding_is_gone, finding_id)
    )


def finding_is_gone(finding_id: str, work: RunContext) -> str:
    work.say("Checking again…")
    work.context.refresh([Source.EVERYTHING], None, work.cancel)
    diagnosis = work.context.diagnosis()
    still = next((f for f in diagnosis.findings if f.id == finding_id and not f.resolved), None)
    if still is None:
        return "A new check no longer finds it."
    from_logs = bool(still.evidence) and all(line.log for line in still.evidence)
    if from_logs or (
        diagnosis.snapshot.mode is not Mode.LIVE and still.concerns is Concern.INSTALL
    ):
        raise Unproven(
            "The logs still say the same, as they will until the install has gone on.",
            "Resume the install or start over, and then check again.",
        )
    raise Unproven(f"It is still so: {still.title}.", "A change can take a minute to show.")


def _plan(planning: PlanContext) -> FixPlan:
    if (finding := planning.finding) is None:
        raise NothingToDo("That finding is gone.")
    on_host = finding.hosts[0] if finding.hosts and finding.command.startswith("sudo ") else None
    is_cause = finding.severity is Severity.CAUSE and finding.concerns is Concern.INSTALL
    then = planning.afterwards if is_cause else ()
    return FixPlan(
        finding.id,
        finding.title,
        host=planning.request.host,
        instructions=(Instruction(finding.next_step, finding.command, on_host), *then),
        proof="Everything is checked again.",
    )
