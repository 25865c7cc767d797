"""Diagnoses files as `bootmedic diagnose --offline` does, and writes the logs for that."""

from contextlib import closing
from dataclasses import replace
from datetime import timedelta

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from tests.support.install_dirs import START, write
from tests.support.seen import Seen

REFUSED = (
    "Error: initializing source docker://mirror.example.com/ocp/release:4.18.5: unable to "
    "retrieve auth token: invalid username/password: unauthorized"
)
UNKNOWN = "Error: the widget table is corrupt"


def diagnosed(folder, files, minute=24 * 60, **options):
    """As seen that many minutes after the attempt's start."""
    now = START + timedelta(minutes=minute)
    environment = replace(Environment.real(), now=lambda: now)
    write(folder, files)
    with closing(open_case(str(folder), Options(offline=True, **options), environment)) as case:
        return Seen(case.check(CancelToken()))


def at(minute, program, message, host="demo-bootstrap"):
    """A journal's line, that many minutes after the attempt's start."""
    return f"{START + timedelta(minutes=minute):%b %d %H:%M:%S} {host} {program}[7]: {message}\n"


def chatter(first, last, lines=600, host="demo-bootstrap"):
    """Enough harmless lines that a journal is no mere excerpt."""
    minutes = (first + (last - first) * n / (lines - 1) for n in range(lines))
    return "".join(at(minute, "crio", "Checking image status", host) for minute in minutes)


def in_order(*parts):
    return "".join(sorted("".join(parts).splitlines(keepends=True), key=lambda line: line[:15]))
