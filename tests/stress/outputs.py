"""Everything that is made of a diagnosis without a window."""

import io
import json
from contextlib import closing
from dataclasses import replace
from functools import cache

from bootmedic.cli import report_json, report_text
from bootmedic.cli.console import Style
from bootmedic.core.bundle import layout
from bootmedic.core.bundle.recording import as_json, stored_part
from bootmedic.core.bundle.report.page import html_report
from bootmedic.core.bundle.summary import markdown_summary
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.bundle import Depth, Manifest
from tests.core.fixes.practice import PracticeSite
from tests.support.install_dirs import START

_MANIFEST = Manifest(1, "bootmedic", START, Depth.STANDARD, False, "", "", (), ())


def offline_case(path):
    environment = replace(Environment.real(), system_ssh_config=None)
    return closing(open_case(str(path), Options(offline=True), environment))


def outputs_of(path):
    with offline_case(path) as case:
        diagnosis = case.check(CancelToken())
        for host in diagnosis.snapshot.hosts:
            case.paths_to(diagnosis.snapshot, host.name)
        return {
            "text": "\n".join(report_text.report(diagnosis, Style(io.StringIO()), verbose=True)),
            "json": json.dumps(report_json.report(diagnosis), allow_nan=False),
            "markdown": markdown_summary(diagnosis),
            "html": html_report(
                diagnosis, diagnosis.snapshot.manifest or _MANIFEST, case.history.read()
            ),
        }


@cache
def recording_of(scenario):
    """The files of a bundle that say what was seen in a practice cluster."""
    with PracticeSite(scenario) as site:
        case = site.open(timeout=0.5)
        diagnosis = case.check(CancelToken())
        return {
            layout.SNAPSHOT: as_json(stored_part(diagnosis.snapshot)),
            layout.FINDINGS: as_json(diagnosis.findings),
            layout.LOGINS: as_json(tuple(case.history.read())),
        }
