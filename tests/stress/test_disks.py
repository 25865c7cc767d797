"""A full or read-only disk, and corrupt files in the data folder."""

import json
import os
from pathlib import Path

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.kube.config import read_kubeconfig
from bootmedic.core.model.history import Login
from bootmedic.core.model.host import Role
from bootmedic.core.sources.data import Data
from bootmedic.core.storage.ledger import Ledger
from bootmedic.core.storage.new_file import NewFile
from tests.core.storage.test_ledger import LOGIN
from tests.stress import disks, samples
from tests.stress.disks import bootmedic_with
from tests.support import install_dirs as d

pytestmark = pytest.mark.slow

JUNK = b'{"version": 1, "hosts": [\xff'
OWN_FILES = [
    *("preferences.json", "layout.json", "recent.json", "journeys.json", "vault.json"),
    *("settings.json", "host-keys.json", "aliases.json", "logins.jsonl", "fixes.jsonl"),
]


@pytest.mark.parametrize(
    ("disk", "words"), [(disks.full, "No space left"), (disks.read_only, "Read-only")]
)
def test_a_login_works_without_the_data_folder_and_says_what_is_not_kept(site, home, disk, words):
    site.cluster(masters=0)

    done = bootmedic_with(disk(home / "bootmedic-data"), "ssh", site.path, "bootstrap", "--", "pwd")

    assert (done.returncode, done.stdout) == (0, "/run/home/core\n")
    for name in ("host-keys.json", "logins.jsonl"):
        assert f"{name}: could not be saved ({words}" in done.stderr


@pytest.mark.parametrize("command", ["bundle", "demo"])
def test_without_any_temporary_folder(lab, tmp_path, command):
    path, out = d.write(tmp_path / "demo", d.CLUSTER_API), tmp_path / "bundle.tar.gz"
    more = (path, "--offline", "-o", out) if command == "bundle" else ("--text",)

    done = bootmedic_with(disks.no_temporary_folder(tmp_path), command, *more)

    assert done.returncode and "set TMPDIR" in done.stderr and not out.exists()


def test_a_good_certificate_is_not_blamed_for_the_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))

    with pytest.raises(BootmedicError, match=r"needs a temporary folder .*gone"):
        read_kubeconfig(Data(samples.KUBECONFIG))


def test_output_to_a_full_disk_is_no_verdict(lab, tmp_path):
    path = d.write(tmp_path / "demo", d.CLUSTER_API)
    with Path("/dev/full").open("w", encoding="utf-8") as full:
        done = bootmedic_with("true", "diagnose", path, "--offline", "--json", stdout=full)

    assert done.returncode == 2 and "its disk is full" in done.stderr


def test_corrupt_files_are_named_and_kept_whatever_is_saved(site, home):
    site.cluster(masters=0)
    data = home / "bootmedic-data"
    cluster = data / "clusters" / d.read(site.path).key
    for position, name in enumerate(OWN_FILES):
        d.write(data if position < 5 else cluster, {name: JUNK})

    case = site.open()
    case.note_as_recent()
    case.settings.add_host("192.0.2.10", Role.BOOTSTRAP)
    diagnosis = case.check(CancelToken())

    assert {Path(warning.file).name for warning in diagnosis.snapshot.warnings} == {*OWN_FILES}
    (told,) = (each for each in diagnosis.findings if each.id == "files-unreadable")
    assert told.next_step.startswith("Mend or remove")
    kept = [file.name for file in data.rglob("*.json*") if file.read_bytes().startswith(JUNK)]
    assert sorted(name.partition(".corrupt")[0] for name in kept) == sorted(OWN_FILES)
    assert json.loads((cluster / "host-keys.json").read_text())["keys"]
    assert len(case.history.read()) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_ledger_that_met_a_full_disk_repeats_no_line(tmp_path):
    import resource

    ledger = Ledger(tmp_path / "logins", Login, 1)
    ledger.append(LOGIN)
    line, usual = ledger.path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        for room in (0, line * 3 // 2):
            resource.setrlimit(resource.RLIMIT_FSIZE, (line + room, usual[1]))
            ledger.append(LOGIN)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "could not be saved" in str(ledger.warning)

    ledger.append(LOGIN)

    assert (ledger.read(), ledger.warning) == ([LOGIN] * 4, None)


def test_an_unfinished_file_goes_with_its_writer(tmp_path):
    (folder := tmp_path / "out").mkdir()
    new = NewFile(folder / "bundle")
    new.file.write(b"half")
    assert [file.suffix for file in folder.iterdir()] == [".part"]

    del new

    assert not any(folder.iterdir())
