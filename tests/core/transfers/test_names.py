"""Names from a host are a stranger's data."""

import stat
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.ssh.sftp_reader import FileInfo
from bootmedic.core.transfers.copying import Copy, IfExists
from bootmedic.core.transfers.local_disk import LocalDisk
from bootmedic.core.transfers.names import Naming
from bootmedic.core.transfers.progress import Progress

WINDOWS = Naming(windows=True, ignores_case=True)


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("kubelet.log", "kubelet.log"),
        ("0.log.2026-01-02T03:04", "0.log.2026-01-02T03_04"),
        ("..\\..\\x", ".._.._x"),
        ("C:x", "C_x"),
        ("NUL", "_NUL"),
        ("com1 .tar.gz", "_com1 .tar.gz"),
        ("console", "console"),
        ("dots..", "dots._"),
        ("a\u202egol.exe", "a_gol.exe"),
    ],
)
def test_windows_names(name, safe):
    assert WINDOWS.safe(name) == safe


@given(st.lists(st.text("aA./\\: \0é", max_size=4), max_size=12))
def test_every_name_is_one_step_down_and_its_own(names):
    for naming, kind in ((WINDOWS, PureWindowsPath), (Naming(), PurePosixPath)):
        taken = set()
        paths = {kind("top", naming.claim(name, taken)) for name in names}

        assert len(paths) == len(names)
        assert all(path.parent == kind("top") and path.name != ".." for path in paths)


def test_a_listing_that_points_outside_is_left_out(tmp_path):
    class Lying(LocalDisk):
        def entries(self, folder):
            names = ("../x", (tmp_path / "x").as_posix(), "..", "")
            return [FileInfo(name, stat.S_IFREG) for name in names]

    for name in ("source", "target"):
        (tmp_path / name).mkdir()
    (tmp_path / "x").write_text("outside")

    copy = Copy(Lying(), LocalDisk(), Progress(), CancelToken())
    copied = copy.run(str(tmp_path / "source"), str(tmp_path / "target"), IfExists.REPLACE)

    assert (copied.files, len(copied.skipped)) == (0, 4)
    assert [path.name for path in (tmp_path / "target").rglob("*")] == ["source"]
