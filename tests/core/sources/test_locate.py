import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.errors import SeveralCases, UnusableInput
from bootmedic.core.sources import archives
from bootmedic.core.sources.logs import members
from tests.support import install_dirs as d
from tests.support.install_dirs import LOG, METADATA, STATE
from tests.support.log_bundles import packed, under

FORMATS = ["zip", "tar", "tar:gz", "tar:bz2", "tar:xz"]


@pytest.fixture
def sent(tmp_path):
    """Reads a file that has these bytes, and a name that says nothing of them."""
    return lambda data: d.read(d.write(tmp_path / "inbox", {"sent": data}) / "sent")


@pytest.mark.parametrize(
    "path", ["", "a", "a/é b", "a/é b/auth", f"a/é b/{LOG}", f"a/é b/{METADATA}"]
)
def test_the_directory_is_found_from_above_or_within(tmp_path, path):
    folder = d.write(tmp_path / "top/a/é b", d.STAGED | {"auth/kubeadmin-password": "x"})
    d.write(tmp_path / "top", {LOG: d.log([d.BANNER]), "saved/install-config.yaml": d.config()})

    directory = d.read(tmp_path / "top" / path)

    assert (directory.location.folder, d.hosts(directory)) == (folder, d.ALL_HOSTS)


def test_several_installs_are_a_choice(tmp_path):
    folders = [str(d.write(tmp_path / name, d.STAGED)) for name in "ab"]

    with pytest.raises(SeveralCases) as raised:
        d.read(tmp_path)

    assert [choice.path for choice in raised.value.choices] == folders


def test_a_link_to_the_install_is_not_a_second_one(tmp_path):
    folder = d.write(tmp_path / "demo", d.STAGED)
    (tmp_path / "latest").symlink_to(folder)
    (tmp_path / "loop").symlink_to(tmp_path)

    assert d.read(tmp_path).location.folder == folder


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("", f"holds no OpenShift install.*{LOG}.*{STATE}"),
        ("photos.zip", f"holds no OpenShift install.*{LOG}"),
        ("cut.zip", "damaged or incomplete zip"),
        ("cut.tgz", "damaged or incomplete"),
        ("photo.jpg", "not a zip or tar archive"),
        ("absent", "does not exist"),
        ("a\0b", "could not be read"),
    ],
)
def test_unusable_input_says_why(tmp_path, path, words):
    files = {
        METADATA: {"name": "a chart"},
        "notes.txt": "milk",
        "photo.jpg": bytes(range(128, 256)),
        "photos.zip": packed("zip", {"a.jpg": "x"}),
        "cut.zip": packed("zip", d.STAGED)[:-40],
        "cut.tgz": packed("tar:gz", d.STAGED)[:40],
    }

    with pytest.raises(UnusableInput, match=words):
        d.read(d.write(tmp_path, files) / path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", d.EVERY_KIND)
def test_files_saved_on_windows_read_the_same(tmp_path, kind, encoding):
    files = under("", d.EVERY_KIND[kind])
    saved = {n: data.decode().replace("\n", "\r\n").encode(encoding) for n, data in files.items()}

    plain, other = d.read(d.write(tmp_path / "a", files)), d.read(d.write(tmp_path / "b", saved))

    assert other.warnings == ()
    assert (other.cluster, other.progress, other.hosts) == (
        plain.cluster,
        plain.progress,
        plain.hosts,
    )


def test_one_log_under_any_name(sent):
    directory = sent(d.log(d.BOOTSTRAP_FAILED).encode("utf-16"))

    assert (directory.progress.phase, directory.progress.outcome) == ("bootstrap", "failed")
    assert directory.location.archive


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "prefix", ["", "./é b/", "a\\demo\\", "../../demo/", "/home/me/.cache/ocp/clusters/demo/"]
)
def test_an_archive_is_read_in_place(tmp_path, sent, form, prefix):
    resource_forks = {f"__MACOSX/demo/{STATE}": b"\0\5"}

    directory = sent(packed(form, under(prefix, d.CLUSTER_API) | resource_forks))

    assert (d.hosts(directory), directory.warnings) == (d.ALL_HOSTS, ())
    assert directory.location.archive
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["sent"]


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_an_empty_folder_in_an_archive_still_tells_the_kind(sent, form):
    assert sent(packed(form, d.base() | {".clusterapi_output/": b""})).cluster.kind == "cluster-api"


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_a_link_in_an_archive_is_not_followed(tmp_path, sent, form):
    outside = d.write(tmp_path / "outside", {METADATA: {"infraID": "outside"}}) / METADATA

    directory = sent(packed(form, d.without(d.STAGED, METADATA), [(METADATA, str(outside))]))

    assert directory.cluster.infra_id == "demo-x7k2p"
    assert [(w.file, w.detail[:10]) for w in directory.warnings] == [(METADATA, "is missing")]


def test_of_copies_of_one_install_in_an_archive_the_newest_is_read(sent):
    files = under("a/", d.CLUSTER_API) | under("b/", d.STAGED) | under("c/", d.TERRAFORM)

    directory = sent(packed("tar", files, times={f"b/{LOG}": 99}))

    assert directory.cluster.kind == "staged-terraform"
    assert "b was read, not a, c" in directory.warnings[0].detail


@pytest.mark.parametrize("into_last_member", [0, 100, 600])
def test_a_cut_tar_gives_what_came_before_the_cut(sent, into_last_member):
    data = packed("tar", d.STAGED | {"last": "x" * 999})

    directory = sent(data[: data.index(b"last\0") + into_last_member])

    assert (d.hosts(directory), d.warned(directory)) == (d.ALL_HOSTS, {"sent"})


@pytest.mark.parametrize("end", [b"", b"\0" * 8])
def test_a_gzip_without_its_checksum_is_reported(sent, end):
    directory = sent(packed("tar:gz", d.STAGED)[:-8] + end)

    assert (d.hosts(directory), d.warned(directory)) == (d.ALL_HOSTS, {"sent"})


def test_a_damaged_zip_member_costs_only_itself(sent):
    data = bytearray(packed("zip", d.STAGED))
    data[data.index(METADATA.encode()) + len(METADATA) + 9] ^= 0xFF

    directory = sent(bytes(data))

    assert (d.hosts(directory), d.warned(directory)) == (d.ALL_HOSTS, {METADATA})


def test_members_too_large_to_keep_are_read_again(sent, monkeypatch):
    monkeypatch.setattr(archives, "_CACHED_MEMBER", 0)

    assert d.hosts(sent(packed("tar:gz", d.STAGED))) == d.ALL_HOSTS


@pytest.mark.parametrize("form", ["zip", "tar:gz"])
@pytest.mark.parametrize("limit", ["MOST_MEMBERS", "MOST_BYTES"])
def test_an_archive_past_a_limit_is_refused(sent, monkeypatch, form, limit):
    monkeypatch.setattr(members, limit, 3)

    with pytest.raises(UnusableInput, match="more than"):
        sent(packed(form, d.STAGED))


@pytest.mark.parametrize("form", FORMATS)
@given(at=st.floats(0, 1), junk=st.binary(max_size=4), cut=st.booleans())
@pytest.mark.slow
def test_no_damage_to_an_archive_crashes_a_reader(form, at, junk, cut):
    data = packed(form, d.STAGED)
    start = int(at * len(data))
    data = data[:start] + junk + (b"" if cut else data[start + len(junk) :])
    with tempfile.TemporaryDirectory() as folder, suppress(UnusableInput):
        assert d.read(d.write(Path(folder), {"sent": data}) / "sent").location.archive


def test_an_install_is_found_as_deep_as_its_log_is_read(tmp_path):
    directory = d.read(d.write(tmp_path, under("a/" * 12, d.STAGED)))

    assert directory.location.folder == tmp_path / ("a/" * 12)
