"""Lines become records, whatever they travelled in."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.model.reasons import innermost_reason
from bootmedic.core.sources.records.joining import records
from tests.support.cases import REFUSED, at, diagnosed


def messages(text):
    return [record.message for record in records(text.splitlines()) if record.message]


JOINED = {
    "Terraform's block, without its own source": (
        "ERROR Error: creating a widget\nERROR\nERROR   on main.tf line 3, in resource:\n"
        'ERROR    3: resource "a" "b" {\nERROR\nERROR the shelf is full\nFATAL failed to fetch',
        ["Error: creating a widget the shelf is full", "failed to fetch"],
    ),
    "two Terraform errors": (
        "ERROR Error: one\nERROR\nERROR Error: two",
        ["Error: one", "Error: two"],
    ),
    "Azure's block": (
        "level=error msg=creating: PUT https://example.com/a\nlevel=error msg=------------------\n"
        "level=error msg=RESPONSE 409: 409 Conflict\nlevel=error msg=ERROR CODE: Taken",
        ["creating: PUT https://example.com/a RESPONSE 409: 409 Conflict ERROR CODE: Taken"],
    ),
    "a chain of causes": (
        "Error: writing the disk\n\nCaused by:\n    0: opening it\n    1: it is busy",
        ["Error: writing the disk Caused by: 0: opening it 1: it is busy"],
    ),
    "a condition with its message": (
        "ERROR Cluster operator dns Degraded is True with A: ADegraded: one\nERROR BDegraded: two",
        ["Cluster operator dns Degraded is True with A: ADegraded: one BDegraded: two"],
    ),
    "logrus's error field": (
        'time="2025-01-02T03:04:05Z" level=error msg="no luck" error="the shelf is full"',
        ["no luck: the shelf is full"],
    ),
    "a JSON logger's": (
        '{"level":"error","msg":"no luck","error":"the shelf is full"}',
        ["no luck: the shelf is full"],
    ),
    "two of its lines": ('{"level":"warn"}\n' * 2, ['{"level":"warn"}'] * 2),
    "but not two programs' lines": (
        at(0, "one", "Error: a") + at(0, "two", "   b"),
        ["Error: a", "b"],
    ),
    "nor a prompt": (f"{REFUSED}\n[me@laptop demo]$ ls", [REFUSED, "[me@laptop demo]$ ls"]),
}


@pytest.mark.parametrize("name", JOINED)
def test_what_belongs_together_is_one_record(name):
    text, expected = JOINED[name]

    assert messages(text) == expected


def test_a_failed_unit_knows_its_own_last_error():
    text = (
        at(0, "systemd", "Starting widget.service")
        + at(0, "widget.sh", "cannot open the shelf")
        + at(0, "widget.sh", "cleaning up")
        + at(0, "kubelet", "Error: something else")
        + at(0, "systemd", "widget.service: Main process exited, code=exited, status=1/FAILURE")
    )

    *_, failure = records(text.splitlines())

    assert (failure.failed_unit, failure.last_error.message) == ("widget", "cannot open the shelf")


LOGGED = f"level=info msg=Pulling\nlevel=error msg={REFUSED}"
QUOTED = f'time="2025-01-02T03:04:05Z" level=error msg="{REFUSED}"'
JOURNAL_JSON = {"__CURSOR": "s=1", "__REALTIME_TIMESTAMP": "1735787045000000", "MESSAGE": REFUSED}
CARRIED = {
    "plain": LOGGED,
    "Ansible": f"fatal: [a]: FAILED! => {json.dumps({'msg': 'non-zero', 'stderr': LOGGED})}",
    "Ansible, cut short": f"fatal: [a]: FAILED! => {json.dumps({'stderr': LOGGED})[:-2]}",
    "Ansible's list": json.dumps({"stderr_lines": LOGGED.splitlines()}, indent=4),
    "a CI's event": json.dumps({"Action": "output", "Output": LOGGED}),
    "a CI's time stamps": textwrap.indent(LOGGED, "2025-01-02T03:04:05.1234567Z "),
    "journalctl -o json": json.dumps(JOURNAL_JSON | {"SYSLOG_IDENTIFIER": "podman"}),
    "a quoted reply": textwrap.indent(LOGGED, "> > "),
    "a fence": f"```text\n{LOGGED}\n```",
    "colours": f"\x1b[31mERROR\x1b[0m {REFUSED}",
    "smart quotes": QUOTED.replace('="', "=\u201c").replace('"', "\u201d"),
    "no-break spaces": QUOTED.replace(" ", "\xa0"),
    "wrapped by a mail program": textwrap.fill(QUOTED, 72, break_on_hyphens=False),
    "wrapped by a terminal": "\n".join(QUOTED[n : n + 80] for n in range(0, len(QUOTED), 80)),
}


@pytest.mark.parametrize("end", ["\n", ""])
@pytest.mark.parametrize("name", CARRIED)
def test_a_log_says_the_same_in_whatever_it_travelled(tmp_path, name, end):
    seen = diagnosed(tmp_path, {"sent.txt": CARRIED[name] + end})

    assert seen.causes == ["pull-secret-refused"]
    (quoted,) = seen.finding("pull-secret-refused").evidence
    assert quoted.text.endswith("invalid username/password: unauthorized")


PRINTED = {
    "a script": f"#!/bin/bash\nif ! pull; then\n  log {REFUSED!r}\nfi",
    "an echo in a script": f'  echo "{REFUSED}"',
    "a shell's trace": f"+ grep -q {REFUSED!r} out.txt",
    "a manifest": f"apiVersion: v1\nkind: ConfigMap\ndata:\n  example: {REFUSED!r}",
    "an object in a message": "I0102 03:04:05.000000       1 sync.go:10] applying "
    + json.dumps({"apiVersion": "v1", "data": {"example": REFUSED}}, separators=(",", ":")),
}


@pytest.mark.parametrize("name", PRINTED)
def test_what_a_program_merely_prints_is_no_event(tmp_path, name):
    assert diagnosed(tmp_path, {"pod.log": PRINTED[name] + "\n"}).ids == ["no-cause-found"]


def test_an_error_after_printed_text_is_one(tmp_path):
    seen = diagnosed(tmp_path, {"pod.log": f"{PRINTED['a manifest']}\n{REFUSED}\n"})

    assert seen.causes == ["pull-secret-refused"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("it broke", "it broke"),
        (
            'Os { kind: Denied, message: "Not allowed" }',
            'Denied, message: "Not allowed"',
        ),
        (
            '{ "message": "the shelf does not hold any widget" }, "name": "0a1" }',
            "the shelf does not hold any widget",
        ),
        (
            '"msg"="Reconciler error" "error"="the shelf does not hold any widget" "name"="a"',
            "the shelf does not hold any widget",
        ),
        (
            'failed to fetch A: failed to generate asset "B": the shelf does not hold any widget',
            "the shelf does not hold any widget",
        ),
        (
            "creating it: the shelf does not hold any widget: exit status 1",
            "the shelf does not hold any widget",
        ),
        (
            "creating it: Denied: you may not make a widget here status code: 403, request id: 1a",
            "you may not make a widget here",
        ),
    ],
)
def test_the_innermost_reason(message, reason):
    assert innermost_reason(message) == reason


PIECES = ["Error: ", "level=error msg=", '"', "\\n", "> ", "  ", "{", "Caused by:", "x" * 70, ": "]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=12))
def test_records_come_in_order_and_lead_to_a_line(lines):
    numbers = [record.head.number for record in records(lines)]

    assert numbers == sorted(numbers)
    assert set(numbers) <= set(range(1, len(lines) + 1))
    assert bool(numbers) == bool(lines)
