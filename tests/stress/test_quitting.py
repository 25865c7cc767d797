"""A few ways to end each kind of work. The `quit` benchmark tries them all, and times them."""

import os
import subprocess
import sys

import pytest

from tests.stress.busy import EVERYTHING
from tests.stress.quitting import quit_during

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("scene", "way"),
    [
        ("probing", "window, SIGTERM"),
        ("running match exec", "command, SIGHUP"),
        ("downloading", "command, SIGTERM"),
        ("uploading to a host that went silent", "command, SIGINT"),
        ("collecting a bundle", "window, closed"),
        ("practising", "command, SIGTERM"),
    ],
)
def test_quitting_leaves_no_child_and_nothing_half_written(site, scene, way):
    quit_during(site, EVERYTHING[scene], way)


def test_exit_removes_a_file_that_is_half_written(tmp_path):
    script = """
import atexit, os, pathlib, sys
from bootmedic.core.storage.new_file import NewFile
new = NewFile(pathlib.Path(sys.argv[1]))
new.file.write(b"half")
new.sync()
atexit._run_exitfuncs()
os._exit(0)
"""
    (folder := tmp_path / "out").mkdir()

    subprocess.run([sys.executable, "-c", script, folder / "bundle.tar.gz"], check=True)

    assert list(folder.iterdir()) == []


def test_a_write_that_begins_during_exit_leaves_nothing(tmp_path):
    script = """
import atexit, os, pathlib, sys, threading
from bootmedic.core.storage.new_file import write_atomically
pathlib.Path.replace = lambda *_: threading.Event().wait()
atexit._run_exitfuncs()
writer = threading.Thread(target=write_atomically, args=(pathlib.Path(sys.argv[1]), b"{}"))
writer.start()
writer.join(0.5)
os._exit(0)
"""
    (folder := tmp_path / "out").mkdir()

    subprocess.run([sys.executable, "-c", script, folder / "settings.json"], check=True)

    assert list(folder.iterdir()) == []


def test_a_thread_that_still_writes_during_exit_leaves_no_temporary_folder(tmp_path):
    script = """
import atexit, os, threading
from contextlib import suppress
from bootmedic.core.storage.temporary import temporary_folder
kept = [temporary_folder("early-"), temporary_folder("late-")]
folder = kept[0].__enter__()
atexit._run_exitfuncs()

def write():
    with suppress(OSError):
        (folder / "data").mkdir(parents=True, exist_ok=True)
    kept[1].__enter__()

writer = threading.Thread(target=write)
writer.start()
writer.join(0.5)
os._exit(0)
"""
    (folder := tmp_path / "out").mkdir()

    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"TMPDIR": str(folder)}
    )

    assert list(folder.iterdir()) == []
