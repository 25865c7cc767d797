import io
import os
from dataclasses import dataclass, field
from datetime import timedelta, timezone

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.sources.locate import locate
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.locating.log_sources import find_sources
from bootmedic.core.sources.logs import streams
from bootmedic.core.sources.tree import FolderTree
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.install_dirs import LOG, START
from tests.support.log_bundles import BUNDLE, found_in, packed, under

BOOTKUBE = "bootstrap/journals/bootkube.log"
EARLIER = (START - timedelta(days=2)).timestamp()


@dataclass
class Distant:
    """As over SFTP: its files cannot be rewound. It notes what was opened."""

    tree: FolderTree
    opened: list = field(default_factory=list)

    def entries(self, folder=""):
        return self.tree.entries(folder)

    def open(self, path):
        self.opened.append(path)
        return streams.stream_of([(self.tree.root / path).read_bytes()])


def tops(found):
    return {name.split("/")[0] for name in found.files}


def sources(path):
    return {s.id: s for s in find_sources(locate(str(path), CancelToken()), None, CancelToken())}


def test_an_install_directory_gives_its_logs_and_nothing_private(tmp_path):
    logs = {
        "bootkube.log": b.journal("x"),
        "saved": b.journal("x"),
        ".clusterapi_output/etcd.log": b.POD_LINE,
        f"{BUNDLE}.tar.gz": b.packed_bundle(),
        "agent-gather.tar.xz": packed("tar:xz", b.agent_gather()),
        **b.must_gather(),
    }
    others = {
        "notes.txt": "milk",
        "auth/kubeadmin-password": "x",
        "projects/build.log": b.POD_LINE,
        "backup.tar.gz": packed("tar:gz", {"a.log": b.POD_LINE}),
        **under(f"{BUNDLE}/", b.log_bundle()),
    }

    found = found_in(d.write(tmp_path, d.CLUSTER_API | logs | others))

    assert tops(found) == {LOG, *(name.split("/")[0] for name in logs)}
    assert {f"{BUNDLE}.tar.gz/{BOOTKUBE}", "agent-gather.tar.xz/journal.export"} < set(found.files)
    assert [name for name in found.files if name[0] == "."] == [LOG, ".clusterapi_output/etcd.log"]


def test_a_stray_log_does_not_open_the_home_folder(tmp_path):
    d.write(tmp_path, {LOG: d.log([d.BANNER]), "work/a.log": b.POD_LINE, ".xsession": b.POD_LINE})

    assert set(found_in(tmp_path).files) == {LOG}


@pytest.mark.parametrize("in_archive", [False, True])
@pytest.mark.parametrize(
    ("name", "hours_east", "is_old_file", "kept"),
    [
        ("log-bundle-20250101140000.tar.gz", 0, False, False),
        ("log-bundle-20250101230000.tar.gz", 0, False, True),
        ("log-bundle-20250102040000.tar.gz", 0, True, True),
        ("log-bundle-20250102040000.tar.gz", 9, False, True),
        ("log-bundle-20250101230000.tar.gz", -5, False, True),
        ("agent-gather-20250102-020000UTC.tar.xz", -5, False, False),
        ("log-bundle-99999999999999.tar.gz", 0, False, True),
        ("must-gather.tar.gz", 0, True, False),
    ],
)
def test_what_an_earlier_cluster_left_is_ignored(
    tmp_path, in_archive, name, hours_east, is_old_file, kept
):
    files = d.STAGED | {name: b.packed_bundle()}
    times = dict.fromkeys([LOG, name] if is_old_file else [LOG], EARLIER)
    path = d.write(tmp_path / "demo", files)
    for old in times:
        os.utime(path / old, (EARLIER, EARLIER))
    if in_archive:
        path = d.write(tmp_path, {"sent": packed("tar", files, times=times)}) / "sent"

    found = found_in(path, START.astimezone(timezone(timedelta(hours=hours_east))))

    assert tops(found) == ({LOG, name} if kept else {LOG})
    assert found.passed_over == (set() if kept else {name})


def test_an_archive_gives_the_logs_of_its_newest_install_only(tmp_path):
    files = under("a/", d.STAGED | {"a.log": "x"}) | under("b/", d.STAGED | {"b.log": "x"})
    data = packed("tar", files | {"beside.log": "x"}, times={f"b/{LOG}": 99})

    assert tops(found_in(d.write(tmp_path, {"sent": data}) / "sent")) == {
        LOG,
        "b.log",
        "beside.log",
    }


def test_listing_opens_nothing_and_reading_opens_each_file_once(tmp_path):
    files = {
        LOG: d.log([d.BANNER]),
        f"{BUNDLE}.tar.gz": b.packed_bundle(),
        "must-gather.zip": packed("zip", b.must_gather()),
    }
    tree = Distant(FolderTree(d.write(tmp_path, files)))
    location = Location(tree, "server:demo")

    assert {s.local_path(s.id) for s in find_sources(location, None, CancelToken())} == {None}
    assert tree.opened == []
    assert (tops(found_in(location)), tree.opened) == (set(files), list(files))


def test_only_the_stamp_of_a_grown_log_changes(tmp_path):
    d.write(tmp_path, d.CLUSTER_API | {".clusterapi_output/etcd.log": "x", "a.log": "x"})
    before = sources(tmp_path)

    with (tmp_path / ".clusterapi_output/etcd.log").open("a") as log:
        log.write("more")

    changed = [name for name, now in sources(tmp_path).items() if now.stamp != before[name].stamp]
    assert changed == [".clusterapi_output"]


@pytest.mark.parametrize(
    ("log_id", "is_plain"),
    [
        (BOOTKUBE, True),
        ("bootstrap/journals/journal.log.gz", False),
        ("bootstrap/services/release-image.json", False),
        ("rendered-assets/openshift/render.log", False),
    ],
)
def test_only_a_plain_log_can_be_read_in_place(tmp_path, log_id, is_plain):
    (source,) = sources(d.write(tmp_path, under(f"{BUNDLE}/", b.log_bundle()))).values()

    assert source.local_path(log_id) == (tmp_path / BUNDLE / log_id if is_plain else None)


def test_a_link_to_a_folder_is_not_followed(tmp_path):
    (d.write(tmp_path, {"a.log": "x"}) / "loop").symlink_to(tmp_path)

    found = found_in(tmp_path)

    assert (set(found.files), [each.file for each in found.warnings]) == ({"a.log"}, ["loop/"])


def test_reading_can_be_cancelled_within_a_log(tmp_path):
    (source,) = sources(d.write(tmp_path, {"a.log": b.POD_LINE * 20_000})).values()
    cancel = CancelToken()
    logs = source.logs(pytest.fail, cancel)
    _, stream = next(logs)

    cancel.cancel()

    with pytest.raises(Cancelled):
        stream.read(io.DEFAULT_BUFFER_SIZE)
    logs.close()
