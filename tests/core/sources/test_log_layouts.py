import gzip
import io
import lzma
import sys

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.sources import locate as locating
from bootmedic.core.sources.install_dir import read_install_directory
from bootmedic.core.sources.locate import locate, locate_text
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.install_dirs import LOG, MASTER_0
from tests.support.log_bundles import BUNDLE, found_in, packed, under

BOOTSTRAP, MASTER = ("bootstrap", "bootstrap"), (MASTER_0, "master")
NO_HOST = (None, None)
IN_BUNDLE = {
    "gather.log": ("gather.log", "other", *NO_HOST),
    "failed-units.txt": ("bootstrap: failed units", "status", *BOOTSTRAP),
    "unit-status/crio.service.txt": ("bootstrap: crio status", "status", *BOOTSTRAP),
    "unit-status/crio.service.log": ("bootstrap: crio", "journal", *BOOTSTRAP),
    "bootstrap/services/release-image.json": (
        "bootstrap: release-image record",
        "status",
        *BOOTSTRAP,
    ),
    "bootstrap/services/bootkube.json": ("bootstrap: bootkube record", "status", *BOOTSTRAP),
    "bootstrap/journals/bootkube.log": ("bootstrap: bootkube", "journal", *BOOTSTRAP),
    "bootstrap/journals/journal.log.gz": ("bootstrap: journal", "journal", *BOOTSTRAP),
    f"bootstrap/containers/etcd-{b.CONTAINER_ID}.log": ("bootstrap: etcd", "container", *BOOTSTRAP),
    "bootstrap/pods/mco-render-0123456789ab.log": (
        "bootstrap: mco-render",
        "container",
        *BOOTSTRAP,
    ),
    "resources/nodes.json": ("nodes", "resource", *NO_HOST),
    f"control-plane/{MASTER_0}/journals/kubelet.log": (f"{MASTER_0}: kubelet", "journal", *MASTER),
    f"control-plane/{MASTER_0}/failed-units.txt": (f"{MASTER_0}: failed units", "status", *MASTER),
    "serial/demo-x7k2p-master-1-serial.log": (
        "demo-x7k2p-master-1: console",
        "console",
        "demo-x7k2p-master-1",
        "master",
    ),
    "clusterapi/etcd.log": ("Cluster API: etcd", "other", *NO_HOST),
}
FAILED = d.log(d.BOOTSTRAP_FAILED)


def described(found):
    return {f.id: (f.title, f.kind, f.host, f.role) for f in found.files.values()}


@pytest.fixture
def given(tmp_path):
    """Writes files as a folder, or as one archive of that form."""

    def write(files, form="folder"):
        if form == "folder":
            return d.write(tmp_path / "inbox", files)
        return d.write(tmp_path, {"sent": packed(form, files)}) / "sent"

    return write


@pytest.mark.parametrize("form", ["folder", "zip", "tar:gz"])
@pytest.mark.parametrize(
    "top", ["./", f"{BUNDLE}/", f"{BUNDLE}/{BUNDLE}/", f"a/{BUNDLE}/{BUNDLE}/"]
)
def test_a_bundle_reads_the_same_in_every_layout(given, form, top):
    path = given(under(top, b.log_bundle()), form)

    found, directory = found_in(path), d.read(path)

    assert (described(found), found.warnings) == (IN_BUNDLE, [])
    assert found.texts["bootstrap/journals/journal.log.gz"].endswith(b"everything\n")
    assert (directory.location.archive, directory.warnings, directory.hosts) == (True, (), ())


def test_merged_parts_at_different_depths_are_one_tree(given):
    files = under(f"demo/{BUNDLE}/{BUNDLE}/", {"bootstrap/journals/crio.log": b.journal("x")})
    files[f"demo/{BUNDLE}/serial/a-serial.log"] = b.CONSOLE_LINE

    ids = set(found_in(given(files, "tar:gz")).files)

    assert ids == {"bootstrap/journals/crio.log", "serial/a-serial.log"}


@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
def test_a_single_node_keeps_its_earlier_bundle_apart(given, form):
    bundle = b.packed_bundle(under("log-bundle-bootstrap/", b.log_bundle()))

    ids = set(found_in(given({f"case/{BUNDLE}.tar.gz": bundle}, form)).files)

    assert ids == {*IN_BUNDLE, *(f"log-bundle-bootstrap/{name}" for name in IN_BUNDLE)}


@pytest.mark.parametrize("form", ["folder", "tar:xz"])
def test_an_agent_gather(given, form):
    path = given(b.agent_gather(), form)

    found = found_in(path)

    assert {f.id: f.kind for f in found.files.values()} == {
        "journal.export": "journal",
        "postgresql/hosts-status": "status",
    }
    assert found.texts["journal.export"].endswith(b" master-0 agent[7]: it broke\n")
    assert d.read(path).location.archive


@pytest.mark.parametrize("form", ["folder", "zip", "tar:gz"])
def test_a_must_gather(given, form):
    found = described(found_in(given(b.must_gather(), form)))

    assert {name: row for name, row in found.items() if row[1] != "resource"} == {
        "namespaces/openshift-etcd/etcd-0/etcd/current.log": (
            "etcd-0: etcd",
            "container",
            *NO_HOST,
        ),
        "host_service_logs/masters/kubelet_service.log": (
            "masters: kubelet",
            "journal",
            None,
            "master",
        ),
        "nodes/worker-0/worker-0_logs_kubelet.gz": (
            "worker-0: kubelet",
            "journal",
            "worker-0",
            "worker",
        ),
    }
    assert {row[0] for row in found.values() if row[1] == "resource"} == {
        "nodes/worker-0",
        "clusteroperators",
        "clusterversions/version",
        "certificatesigningrequests/csr-1",
    }


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("bootkube.log", "text", ("bootstrap: bootkube", "journal", *BOOTSTRAP)),
        ("kubelet.log", "text", ("kubelet.log", "journal", *NO_HOST)),
        ("master-1/crio.log.1", "text", ("master-1: crio", "journal", "master-1", "master")),
        ("serial.log", "text", ("serial.log", "console", *NO_HOST)),
        ("worker-2-console.txt", "text", ("worker-2-console.txt", "console", "worker-2", "worker")),
        ("messages", b.journal("x"), ("messages", "journal", *NO_HOST)),
        ("a.log", 'level=error msg="podman broke"', ("a.log", "other", *NO_HOST)),
        ("a.log", FAILED + b.journal("x") * 3, ("a.log", "other", *NO_HOST)),
        ("a.log", b.POD_LINE + '{"auths": {}}', ("a.log", "other", *NO_HOST)),
        ("notes.txt", "ssh: connect to host a: timed out", ("notes.txt", "other", *NO_HOST)),
        ("notes.txt", "ask about the firewall", None),
        ("bootstrap.txt", FAILED, (LOG, "installer", *NO_HOST)),
        (
            "copied",
            "\x1b[1m" + b.journal("x").replace(" ", "\xa0"),
            ("copied", "journal", *NO_HOST),
        ),
        ("README", "words", None),
        ("pull-secret.txt", "hidden", None),
        ("a.log", b.SECRET, None),
        ("a.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n", None),
        ("a.txt", '{"auths": {"example.com": {}}}', None),
        ("a.log", b.NO_ENTRIES, None),
        ("a.log", bytes(range(256)) * 9, None),
        ("a.log", packed("tar", {"b": "text"}), None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_loose_file_is_known_by_its_name_and_content(given, name, content, expected):
    found = described(found_in(given({name: content, "other.log": "text"})))

    del found["other.log"]
    assert list(found.values()) == ([expected] if expected else [])


@pytest.mark.parametrize("form", ["folder", "zip", "tar:gz"])
@pytest.mark.parametrize(
    "files",
    [
        {"case/out.txt": FAILED},
        {"case/a/install.log.gz": gzip.compress(FAILED.encode())},
        {"demo.zip": packed("zip", {LOG: FAILED})},
        {f"demo/{LOG}": FAILED},
        {"install-config.yaml": d.config(), "openshift_install.log": FAILED},
    ],
    ids=lambda files: next(iter(files)),
)
def test_the_installers_log_is_found_among_others(given, form, files):
    path = given(files | {f"{BUNDLE}.tar.gz": b.packed_bundle()}, form)

    found, directory = found_in(path), d.read(path)

    assert (found.texts[LOG], len(found.files)) == (FAILED.encode(), len(IN_BUNDLE) + 1)
    assert (directory.cluster.version, directory.progress.outcome) == ("4.16.3", "failed")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize(
    ("text", "log_id"), [(FAILED, LOG), ("milk\n", "sent")], ids=["log", "text"]
)
def test_one_file_of_any_name(tmp_path, pack, text, log_id):
    path = d.write(tmp_path, {"sent": pack(text.encode()), "neighbour.log": "x"}) / "sent"

    assert found_in(path).texts == {log_id: text.encode()}
    assert d.read(path).warnings == ()


def test_pasted_text():
    words, log = (
        locate_text(b"it broke", "Pasted text"),
        locate_text(FAILED.encode(), "Pasted text"),
    )

    assert (found_in(words).texts, words.archive) == ({"Pasted text": b"it broke"}, True)
    assert read_install_directory(log, CancelToken()).progress.outcome == "failed"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "is empty"),
        (b.SECRET.encode(), "keys or credentials"),
        (bytes(range(256)), "not text"),
        (gzip.compress(b"text", mtime=0)[:11], "damaged"),
    ],
)
def test_what_is_no_log_is_refused(data, words):
    with pytest.raises(UnusableInput, match=words):
        locate_text(data, "Pasted text")


def test_standard_input_may_be_a_bundle_but_not_endless(monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(b.packed_bundle()), encoding="utf-8")
    )
    assert described(found_in("-")) == IN_BUNDLE

    sys.stdin.seek(0)
    monkeypatch.setattr(locating, "LARGEST_PIPED", 9)
    with pytest.raises(UnusableInput, match="Save it to a file"):
        locate("-", CancelToken())
