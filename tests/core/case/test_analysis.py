"""Files are diagnosed by a plain function, with the verdict that an open case gives them."""

import shutil
import threading
from contextlib import closing

import pytest

from bootmedic.core.case.analysis import analyze
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from tests.support.cases import REFUSED
from tests.support.cluster_files import ClusterFiles


def refusing_here(start):
    def refuse(thread):
        assert threading.current_thread() is not threading.main_thread()
        start(thread)

    return refuse


@pytest.mark.parametrize("line", [REFUSED, "All is well"])
def test_an_archive_needs_no_thread_and_no_data_folder(tmp_path, home, monkeypatch, line):
    files = ClusterFiles(tmp_path / "in" / "demo", "")
    (files.path / "bootkube.log").write_text(f"{line}\n")
    archive = shutil.make_archive(str(tmp_path / "case"), "gztar", tmp_path / "in")
    stored = set(home.rglob("*"))
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refusing_here(threading.Thread.start))
        alone = analyze(archive)
    assert set(home.rglob("*")) == stored

    with closing(open_case(archive, Options(), Environment.real())) as case:
        opened = case.check(CancelToken())
    assert (alone.findings, alone.verdict) == (opened.findings, opened.verdict)
    assert any(finding.severity == "cause" for finding in alone.findings) is (line is REFUSED)


def test_a_path_that_is_not_there_is_unusable(tmp_path):
    with pytest.raises(UnusableInput):
        analyze(str(tmp_path / "nothing"))
