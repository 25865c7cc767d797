"""Logs that went through a web page or a transfer as text."""

import json

import pytest

from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.redaction.stream import StreamRedactor
from bootmedic.core.sources.logs.journal_export import render_journal
from tests.stress import samples
from tests.stress.outputs import outputs_of
from tests.support import install_dirs as d
from tests.support import log_bundles as b

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["install.log", "bootkube.log"])
def test_no_break_spaces_hide_nothing(tmp_path, name):
    def read(text):
        report = json.loads(outputs_of(d.write(tmp_path / "sent", {name: text}) / name)["json"])
        causes = [each["id"] for each in report["findings"] if each["severity"] == "cause"]
        return causes, report["cluster"], report["install"]

    causes, *rest = read(samples.LOGS[name])

    assert causes and read(samples.LOGS[name].replace(" ", "\xa0")) == (causes, *rest)


@pytest.mark.parametrize("size", [1, 7, 4096])
def test_a_journal_export_with_windows_line_ends(size):
    data = (b.export_entry("one") + b.export_entry(b"two\nlines")) * 3
    sent = data.replace(b"\n", b"\r\n")
    chunks = (sent[start : start + size] for start in range(0, len(sent), size))

    assert b"".join(render_journal(chunks)) == b"".join(render_journal(iter([data]))) != b""


@pytest.mark.parametrize("lead", ["password: ", "Authorization: Bearer ", "login --password "])
def test_a_no_break_space_hides_no_secret_from_the_redactor(lead):
    line = f"saw {lead}abcDEF123456ghiJKL is set\n".replace(" ", "\xa0")
    expected = line.replace("abcDEF123456ghiJKL", MASK)

    assert Redactor().whole(line) == expected
    streamed = StreamRedactor(Redactor()).clean([line.encode()], lambda _: None)
    assert b"".join(streamed).decode() == expected
