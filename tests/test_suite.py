"""The test command says what it needs and what it skipped."""

from types import SimpleNamespace

import system_packages
from tests.support import skips
from tests.support.program import bootmedic
from tests.support.systems import linux_only


def test_skips_are_grouped_by_reason_with_the_commonest_first():
    skipped = [("b.py::one", "needs tmux"), ("b.py::two", "needs root"), ("a.py", "needs root")]
    reports = [
        SimpleNamespace(nodeid=f"tests/{name}", longrepr=("file", 1, f"Skipped: {reason}"))
        for name, reason in skipped
    ]

    assert skips.summary(reports) == [
        "2 skipped: needs root",
        "    a.py (1), b.py (1)",
        "1 skipped: needs tmux",
        "    b.py (1)",
    ]
    assert skips.summary([]) == ["No test was skipped."]


@linux_only
def test_setting_up_names_what_it_cannot_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("os.geteuid", lambda: 0)

    system_packages.ensure_test_servers(tmp_path)

    said = capsys.readouterr().err
    assert all(name in said for name in ("openssh-server", "kubernetes-server", "openssh>=10"))
    assert "put micromamba, mamba or conda on PATH" in said


def test_a_forked_command_behaves_as_one_that_starts_afresh(tmp_path, monkeypatch):
    (tmp_path / "empty é").mkdir()
    monkeypatch.chdir(tmp_path)
    words = ("diagnose", "--offline", "empty é")

    forked, fresh = bootmedic(*words), bootmedic(*words, cwd=tmp_path)

    assert (forked.returncode, forked.out, forked.err) == (fresh.returncode, fresh.out, fresh.err)
    assert forked.returncode == 2 and "empty é" in forked.err
