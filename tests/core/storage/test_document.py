import errno
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

from bootmedic.core.model.codec import encode
from bootmedic.core.model.host import Role
from bootmedic.core.storage import document as document_module
from bootmedic.core.storage.document import Document
from bootmedic.core.storage.formats import AddedHost, ClusterSettings
from bootmedic.core.storage.preferences import Preferences, PreferenceStore, Theme
from tests.support.systems import posix_only

WRITER = """
import sys
from dataclasses import replace
from pathlib import Path
from bootmedic.core.storage import document, formats

document._LOCK_SECONDS = 60
settings = document.Document(Path(sys.argv[1]), formats.ClusterSettings, 1)
print(flush=True)
sys.stdin.read()
for n in range(15):
    settings.update(lambda s: replace(s, key_files=(*s.key_files, f"{sys.argv[2]}{n}")))
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data/settings.json"


def opened(path):
    return Document(path, ClusterSettings, version=1)


def add(document, name):
    return document.update(lambda s: replace(s, key_files=(*s.key_files, name))).key_files


def test_reading_writes_nothing(path):
    document = opened(path)

    assert (document.value, document.warning) == (ClusterSettings(), None)
    assert list(path.parent.iterdir()) == []


@posix_only
def test_a_saved_file_is_versioned_and_private(tmp_path):
    path = tmp_path / "new/folder/settings.json"

    add(opened(path), "clé\udc80")

    assert opened(path).value.key_files == ("clé\udc80",)
    assert json.loads(path.read_text(encoding="utf-8"))["version"] == 1
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_processes_lose_no_update_and_a_reader_never_sees_half_a_file(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, w], **pipes) for w in "abc"]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    warnings = set()
    while any(writer.poll() is None for writer in writers):
        warnings.add(opened(path).warning)

    assert warnings <= {None}
    assert sorted(opened(path).value.key_files) == sorted(
        f"{writer}{n}" for writer in "abc" for n in range(15)
    )


def test_threads_lose_no_update(path):
    document = opened(path)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: add(document, name), "abcdefgh"))

    assert sorted(opened(path).value.key_files) == list("abcdefgh")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"version": 1, "ju',
        b"\xff\x00\x80",
        b"[]",
        b"{}",
        b'{"version": true}',
        b'{"version": 0}',
        pytest.param(b"[" * 200_000, id="endless nesting"),
    ],
)
def test_a_corrupt_file_is_set_aside_each_time_and_never_overwritten(path, content):
    for _ in range(2):
        path.write_bytes(content)
        document = opened(path)
        assert document.value == ClusterSettings()
        assert "could not be read" in document.warning.detail
        assert path.read_bytes() == content
        add(document, "a")

    kept = sorted(path.parent.glob("*.corrupt-*"))
    assert [file.read_bytes() for file in kept] == [content, content]
    assert kept[1].name in document.warning.detail
    assert opened(path).value.key_files == ("a",)


def test_a_file_that_goes_bad_while_open_loses_nothing(path):
    document = opened(path)
    add(document, "a")
    path.write_text("junk")

    assert add(document, "b") == opened(path).value.key_files == ("a", "b")


def test_a_newer_file_is_left_alone(path):
    content = '{"version": 2, "jump": {"another": "shape"}}'
    path.write_text(content)
    document = opened(path)
    assert "a newer bootmedic wrote it; upgrade" in document.warning.detail

    assert add(document, "a") == ("a",)

    assert "could not be saved (a newer bootmedic" in document.warning.detail
    assert path.read_text() == content


def test_a_failed_write_keeps_the_old_file_and_is_made_up_for_later(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    document = opened(path)
    add(document, "a")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert add(document, "b") == ("a", "b")
    assert "No space left" in document.warning.detail
    assert opened(path).value.key_files == ("a",)
    assert list(path.parent.glob(".*")) == []

    assert add(document, "c") == opened(path).value.key_files == ("a", "b", "c")
    assert document.warning is None


def test_a_lock_that_is_never_released_costs_only_the_save(path, monkeypatch):
    monkeypatch.setattr(document_module, "_LOCK_SECONDS", 0)
    document = opened(path)

    with FileLock(f"{path}.lock"):
        assert add(document, "a") == ("a",)

    assert "could not be saved" in document.warning.detail
    assert not path.exists()


def test_a_change_that_raises_does_not_spoil_the_next(path):
    document = opened(path)
    with pytest.raises(ZeroDivisionError):
        document.update(lambda _: 1 / 0)

    assert add(document, "a") == ("a",)


@pytest.fixture
def read_only_file():
    """Root may write anywhere, so it acts as another user, outside its private tmp_path."""
    with tempfile.TemporaryDirectory() as folder:
        path, me = Path(folder, "settings.json"), os.geteuid()
        path.write_text('{"version": 1, "key_files": ["a"]}', encoding="utf-8")
        path.chmod(0o444)
        path.parent.chmod(0o555)
        os.seteuid(me or 65534)
        yield path
        os.seteuid(me)


@posix_only
def test_in_a_read_only_folder_changes_live_in_memory(read_only_file):
    document = opened(read_only_file)

    assert (add(document, "b"), add(document, "c")) == (("a", "b"), ("a", "b", "c"))
    assert "Permission denied); changes last until you quit" in document.warning.detail
    assert opened(read_only_file).value.key_files == ("a",)


def test_what_a_newer_version_added_costs_only_itself_and_outlasts_a_save(path):
    known = {"address": "192.0.2.1", "role": "master", "rack": 4}
    unknown = [{"address": "192.0.2.2", "role": "later"}, {"role": "master"}]
    stored = {"version": 1, "jump": "gate", "colour": "red", "hosts": [known, *unknown]}
    path.write_text(json.dumps(stored))
    document, added = opened(path), AddedHost("192.0.2.3", Role.WORKER)

    assert document.value == ClusterSettings("gate", hosts=(AddedHost("192.0.2.1", Role.MASTER),))
    for name in ("colour", "hosts[0].rack", "hosts[1].role", "hosts[2].address"):
        assert name in document.warning.detail
    document.update(lambda s: replace(s, hosts=(*s.hosts, added)))

    saved = json.loads(path.read_text())
    assert saved.items() >= (stored | {"hosts": [known, encode(added), *unknown]}).items()


def test_a_damaged_preference_takes_the_safe_value_and_the_others_stay(tmp_path):
    store = PreferenceStore(tmp_path)
    store.preferences().path.write_text('{"version": 1, "read_only": "no", "theme": "dark"}')

    assert store.preferences().value == Preferences(read_only=True, theme=Theme.DARK)
    assert "read_only is not a valid bool, and is read as True" in str(store.preferences().warning)
    store.preferences().update(lambda old: replace(old, read_only=False))
    assert (store.preferences().value.read_only, store.preferences().warning) == (False, None)
