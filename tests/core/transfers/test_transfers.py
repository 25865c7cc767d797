"""Downloads and uploads against real OpenSSH."""

import os
import random
import stat
from contextlib import closing

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.core.ssh import watchdog
from bootmedic.core.transfers.copying import AlreadyExists, IfExists
from bootmedic.core.transfers.progress import Progress
from bootmedic.core.transfers.transfers import HostFiles

DATA = random.Random(1).randbytes(9_000_001)


class Midway(Progress):
    """Does something once, when a megabyte has been copied."""

    def __init__(self, act):
        self._act = act
        super().__init__()

    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "done" and value > 1_000_000 and self._act:
            act, self._act = self._act, None
            act()


class Ends:
    def __init__(self, site, files, here):
        self.site, self.files, self.here = site, files, here
        self.host = site.masters[0]
        self.there = self.host.home / "work"
        self.there.mkdir()
        os.chown(self.there, 1000, 1000)
        here.mkdir()

    def download(self, path, to=None, if_exists=IfExists.REFUSE, progress=None, cancel=None):
        rest = if_exists, progress or Progress(), cancel or CancelToken()
        return self.files.download(path, str(to or self.here), *rest)

    def upload(self, path, to="work", if_exists=IfExists.REFUSE, progress=None, cancel=None):
        return self.files.upload(
            str(path), to, if_exists, progress or Progress(), cancel or CancelToken()
        )

    def direction(self, name):
        """The source folder, the target folder, and what copies a name from one to the other."""
        if name == "download":
            return self.there, self.here, lambda n, **how: self.download(f"work/{n}", **how)
        return self.here, self.there, lambda n, **how: self.upload(self.here / n, **how)


@pytest.fixture
def ends(site, tmp_path):
    with closing(HostFiles(site.cluster(masters=1).open(), "master-0")) as files:
        yield Ends(site, files, tmp_path / "here")


both_ways = pytest.mark.parametrize("direction", ["download", "upload"])


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def content(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@both_ways
def test_a_folder_arrives_whole_without_its_links_and_devices(ends, direction):
    source, target, copy = ends.direction(direction)
    files = {"big": DATA, "empty": b"", "a b/100% 'é'": b"x" * 32768, "a b/c/run": b"#!"}
    fill(source / "top", files)
    (source / "top/a b/c/run").chmod(0o4755)
    (source / "top/hollow").mkdir()
    (source / "top/out").symlink_to("/etc")
    os.mkfifo(source / "top/pipe")
    progress = Progress()

    copied = copy("top", progress=progress)

    assert content(target) == {f"top/{name}": data for name, data in files.items()}
    assert sorted(p.name for p in (target / "top").iterdir()) == ["a b", "big", "empty", "hollow"]
    assert (target / "top/a b/c/run").stat().st_mode & (stat.S_ISUID | stat.S_IXUSR) == stat.S_IXUSR
    assert (copied.summary, copied.whole) == ("4 files, 9.0 MB, 2 left out", True)
    assert progress.done == progress.total == sum(map(len, files.values()))


@both_ways
def test_nothing_is_replaced_unasked(ends, direction):
    source, target, copy = ends.direction(direction)
    fill(source, {"a.log": b"old", "top/kept": b"1", "top/sub/changed": b"2"})
    copy("a.log"), copy("top")
    (source / "top/kept").unlink()
    fill(source, {"a.log": b"new", "top/sub/changed": b"3", "top/more/added": b"4"})

    with pytest.raises(AlreadyExists):
        copy("a.log")
    copy("a.log", if_exists=IfExists.KEEP_BOTH)
    assert (content(target)["a.log"], content(target)["a (2).log"]) == (b"old", b"new")

    copy("a.log", if_exists=IfExists.REPLACE), copy("top", if_exists=IfExists.REPLACE)
    assert content(target) == content(source) | {"a (2).log": b"new", "top/kept": b"1"}
    assert not list(target.rglob(".bootmedic*"))
    assert ends.host.logins == 1


@both_ways
def test_a_file_that_appears_meanwhile_is_kept(ends, direction):
    source, target, copy = ends.direction(direction)
    fill(source, {"big": DATA})

    with pytest.raises(AlreadyExists):
        copy("big", progress=Midway(lambda: fill(target, {"big": b"mine"})))

    assert content(target) == {"big": b"mine"}


@both_ways
def test_a_cancel_leaves_nothing(ends, direction):
    source, target, copy = ends.direction(direction)
    fill(source, {"top/a/big": DATA, "top/b/big": DATA})
    cancel = CancelToken()

    with pytest.raises(Cancelled):
        copy("top", progress=Midway(cancel.cancel), cancel=cancel)

    assert not list(target.iterdir())
    assert copy("top").files == 2


@both_ways
def test_a_dropped_jump_is_named_and_leaves_nothing(ends, direction):
    source, target, copy = ends.direction(direction)
    fill(source, {"big": DATA})

    with pytest.raises(BootmedicError, match="connection to bootstrap was lost"):
        copy("big", progress=Midway(ends.site.bootstrap.start_sshd))

    assert not list(target.iterdir())


def test_an_upload_into_silence_ends_and_says_what_it_left(ends, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 1.5)
    fill(ends.here, {"big": DATA})

    with pytest.raises(BootmedicError, match="connection to bootstrap was lost") as failure:
        ends.upload(ends.here / "big", progress=Midway(ends.site.bootstrap.drop_packets))

    (left,) = ends.there.iterdir()
    assert left.name.startswith(".") and left.name in failure.value.next_step


def test_a_full_disk_on_the_host(ends):
    ends.host.namespace.sh("mkdir /run/small; mount -t tmpfs -o size=1m tmpfs /run/small")
    fill(ends.here, {"big": DATA})

    with pytest.raises(BootmedicError, match="holds /run/small/ on master-0 is full"):
        ends.upload(ends.here / "big", "/run/small")

    assert not ends.host.namespace.sh("ls -A /run/small")


def test_a_full_disk_here(ends):
    laptop = ends.site.lab.laptop
    laptop.sh(f"mount -t tmpfs -o size=1m tmpfs {ends.here}")
    small = f"/proc/{laptop.pid}/root{ends.here}"
    fill(ends.there, {"big": DATA})

    with pytest.raises(BootmedicError, match="on this computer is full"):
        ends.download("work/big", small)

    assert not laptop.sh(f"ls -A {ends.here}")


def test_what_core_may_not_touch_gets_advice(ends):
    fill(ends.there, {"open": b"1", "secret": b"2", "closed/inner": b"3"})
    (ends.there / "secret").chmod(0o600)
    (ends.there / "closed").chmod(0o700)

    with pytest.raises(BootmedicError, match=r"core may not read .*secret on master-0.*sudo tar"):
        ends.download("work/secret")
    with pytest.raises(BootmedicError, match=r"There is no .*/absent on master-0"):
        ends.download("~/absent")
    with pytest.raises(BootmedicError, match="not a file or a folder"):
        ends.download("/dev/zero")
    copied = ends.download("work")
    with pytest.raises(BootmedicError, match=r"core may not write to /run/lab/ .*/var/tmp"):
        ends.upload(ends.here, "/run/lab")

    assert content(ends.here) == {"work/open": b"1"}
    assert not copied.whole and "sudo tar" in copied.advice and len(copied.remarks) == 2


def test_odd_names_and_files_without_a_size(ends):
    fill(ends.there, {"caf\udce9": b"1", "caf_": b"2", "a\x1b[2J\nb": b"3"})

    copied = ends.download("work")
    ends.download("/proc/sys/kernel/hostname")

    odd = {"work/caf_ (2)": b"1", "work/caf_": b"2", "work/a_[2J_b": b"3"}
    assert content(ends.here) == odd | {"hostname": b"master-0\n"}
    assert all(remark.isprintable() for remark in copied.remarks)


def test_a_merge_never_writes_through_a_link(ends, tmp_path):
    fill(ends.there, {"sub/file": b"1"})
    (tmp_path / "outside").mkdir()
    (ends.here / "work").mkdir()
    (ends.here / "work/sub").symlink_to(tmp_path / "outside")

    with pytest.raises(BootmedicError, match="is in the way"):
        ends.download("work", if_exists=IfExists.REPLACE)

    assert not list((tmp_path / "outside").iterdir())


def test_a_listing_has_folders_and_links_to_them_first(ends):
    fill(ends.there, {"a": b"1", "z/inner": b""})
    (ends.there / "link").symlink_to("z")

    listing = ends.files.list("~/work/", CancelToken())

    assert listing.folder == "/run/home/core/work"
    assert [(e.name, e.is_folder) for e in listing.entries] == [
        ("link", True),
        ("z", True),
        ("a", False),
    ]


def test_a_host_without_sftp(site):
    site.cluster(masters=0, bootstrap_options="ForceCommand echo This account is for forwarding")

    with (
        closing(HostFiles(site.open(), "bootstrap")) as files,
        pytest.raises(BootmedicError, match="SFTP did not start"),
    ):
        files.list(".", CancelToken())
