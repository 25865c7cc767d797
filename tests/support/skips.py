"""Ends a run by saying which tests did not run, and why."""

from collections import Counter, defaultdict
from textwrap import fill

# Begins the one reason that CI allows, since nothing that it could install would help.
REFUSED = "this system refuses to run a container"


def skipped_by_reason(reports):
    """Returns, for each reason, the number of skipped tests in each file."""
    reasons = defaultdict(Counter)
    for report in reports:
        file = report.nodeid.partition("::")[0].removeprefix("tests/")
        reasons[report.longrepr[2].removeprefix("Skipped: ")][file] += 1
    return reasons


def summary(reports):
    """Returns the lines to print, with the commonest reason first."""
    reasons = skipped_by_reason(reports)
    lines = [] if reasons else ["No test was skipped."]
    for reason, files in sorted(reasons.items(), key=lambda each: -each[1].total()):
        places = ", ".join(f"{file} ({count})" for file, count in sorted(files.items()))
        lines.append(f"{files.total()} skipped: {reason}")
        lines.append(fill(places, 100, initial_indent="    ", subsequent_indent="    "))
    return lines
