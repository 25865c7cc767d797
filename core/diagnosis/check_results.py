"""Builds a check's result, with the commands that it rests on."""

from bootmedic.core.model.check import Check, CheckOutcome
from bootmedic.core.model.inspection import Inspection

PASSED, FAILED, UNKNOWN = CheckOutcome.PASSED, CheckOutcome.FAILED, CheckOutcome.UNKNOWN
NOT_RUN = "This check has no result."

Result = tuple[CheckOutcome, str]


def check(host: Inspection, name: str, result: Result, *topics: str) -> Check:
    """Return the check, with the host's transcripts of those topics."""
    ran = [each for each in host.transcripts if each.topic in topics]
    outputs = [f"$ {each.command}\n{each.output}" if ran[1:] else each.output for each in ran]
    commands = "\n".join(each.command for each in ran)
    return Check(name, host.host, *result, commands, "\n\n".join(outputs))
