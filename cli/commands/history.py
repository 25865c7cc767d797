import argparse
import json
import sys
from collections.abc import Sequence

from bootmedic.cli import console, report_text
from bootmedic.cli.opening import opened
from bootmedic.core.model.codec import encode
from bootmedic.core.model.fix import FixRun


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, logs_in=False) as case:
        logins = case.history.read()[::-1]
        fixes = case.snapshot().fixes
    if arguments.json:
        report = {"schema": 1, "logins": encode(tuple(logins)), "fixes": list(map(_fix, fixes))}
        print(json.dumps(report, indent=2))
        return 0
    rows: list[list[report_text.Cell]] = [
        [
            (f"{login.time.astimezone():%Y-%m-%d %H:%M:%S %z}", ()),
            (f"{login.user}@{login.host}", ()),
            (login.purpose, ()),
            (login.route_label, ()),
            (login.proof, ("dim",)),
        ]
        for login in logins
    ]
    lines = report_text.table(
        ("WHEN", "HOST", "WHY", "ROUTE", "KEY"), rows, console.Style(sys.stdout)
    )
    print("\n".join(lines) or "bootmedic has not logged in to this cluster from this computer.")
    if fixes:
        print("\n" + "\n".join(_fix_table(fixes)))
    return 0


def _fix(run: FixRun) -> dict[str, object]:
    plan = run.plan
    return {
        "run": run.id,
        "time": run.began_at.isoformat(),
        "fix": plan.fix,
        "title": plan.title,
        "host": plan.host,
        "account": plan.account or None,
        "state": run.state,
        "detail": run.detail,
        "open": run.is_open,
        "changes": [
            {"summary": change.summary, "resource": change.resource, "state": last}
            for change, last in zip(plan.changes, run.changes, strict=False)
        ],
    }


def _fix_table(fixes: Sequence[FixRun]) -> list[str]:
    rows: list[list[report_text.Cell]] = [
        [
            (f"{run.began_at.astimezone():%Y-%m-%d %H:%M:%S %z}", ()),
            (run.id, ("dim",)),
            (f"{run.label}, still open" if run.is_open else run.label, ()),
            (run.plan.title, ()),
        ]
        for run in fixes
    ]
    return list(report_text.table(("WHEN", "RUN", "STATE", "FIX"), rows, console.Style(sys.stdout)))
