"""Every file of the input is diagnosed and exported, or else it is named."""

import json
import random
import re
from contextlib import closing
from datetime import timedelta

import pytest

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Request
from bootmedic.core.sources.logs.streams import zstd
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.cases import REFUSED, at, diagnosed

INSTALL = d.base()
OTHER = {"other.log": b.POD_LINE}
FAILURE = at(5, "release-image-download.sh", REFUSED)
NOISE = random.Random(1).randbytes(4000)
SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c" + NOISE
AS_JSON = json.dumps({"_CMDLINE": "x" * 5000, "__CURSOR": "s=1", "MESSAGE": REFUSED})


def exported(path):
    """The text of the bundle's logs, and its manifest."""
    with (
        closing(open_case(str(path), Options(offline=True), Environment.real())) as case,
        closing(Draft(case, Request())) as draft,
    ):
        case.check(CancelToken())
        draft.collect(CancelToken())
        text = b""
        for member in draft.members():
            with closing(draft.open(member.path, CancelToken())) as data:
                text += data.read_at(0, data.size())
        target = path.with_name("out.tar.gz")
        return text.decode(), draft.write(target, (), CancelToken(), replace=True).manifest


def bundle_of(journal):
    return b.packed("tar:gz", {"log-bundle-1/bootstrap/journals/release-image.log": journal})


@pytest.mark.parametrize(
    "files",
    [
        OTHER | {"journal.log.zst": zstd.compress(FAILURE.encode())},
        OTHER | {"sent.tar.zst": zstd.compress(b.packed("tar", {"a.log": FAILURE}))},
        OTHER | {"master-0.json": AS_JSON},
        OTHER | {"a/" * 30 + "a.log": FAILURE},
        OTHER | {"error.txt": REFUSED},
        {"a.log": b.POD_LINE.encode() + FAILURE.encode("utf-16")},
        INSTALL | {"logs/a.log": FAILURE},
        INSTALL | {"log-bundle-20250101200500.tar.gz": bundle_of(FAILURE)},
    ],
    ids=lambda files: list(files)[-1][-32:],
)
def test_evidence_is_diagnosed_and_exported(tmp_path, files):
    seen = diagnosed(tmp_path / "in", files)
    text, manifest = exported(tmp_path / "in")

    assert seen.finding(seen.causes[0]).area == "pull-secret"
    assert "docker://mirror.example.com" in text and manifest.whole
    assert not [name for name in seen.ids if name.startswith("files-")]


@pytest.mark.parametrize("in_archive", [False, True])
def test_a_bundle_whose_lines_end_before_the_attempt_is_named(tmp_path, in_archive):
    name = "log-bundle-20250102025500.tar.gz"
    files = INSTALL | {name: bundle_of(at(-6, "release-image-download.sh", REFUSED))}
    path = d.write(tmp_path / "in", {"sent": b.packed("tar", files)} if in_archive else files)
    path = path / "sent" if in_archive else path

    seen, (text, manifest) = diagnosed(path, {}), exported(path)

    assert not seen.causes and seen.finding("files-passed-over").title == f"Not read: {name}"
    assert "docker://mirror.example.com" not in text and manifest.whole
    assert (name, "it is older than this install attempt") in {
        (each.what, each.why) for each in manifest.missing
    }


@pytest.mark.parametrize(("minute", "counts"), [(5, True), (5 * 60, False)])
def test_only_a_bundle_that_the_attempt_gathered_may_have_a_wrong_clock(tmp_path, minute, counts):
    name = f"log-bundle-{d.START + timedelta(minutes=minute):%Y%m%d%H%M%S}.tar.gz"
    journal = at(-3 * 60, "release-image-download.sh", REFUSED)

    seen = diagnosed(tmp_path / "in", INSTALL | {name: bundle_of(journal)})

    assert (bool(seen.causes), "logs-of-earlier-attempt" in seen.ids) == (counts, not counts)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("system.journal", b"LPKSHHRH" + NOISE, "binary journal"),
        ("logs.7z", SEVEN_ZIP, "7z"),
        ("kubelet.log", NOISE, "binary data"),
        ("sent", b.packed("tar", OTHER), "is an archive"),
        ("a.tar/a.log", b.packed("tar", {}, links=[("a.log", "/var/log/a")]), "is a link"),
        ("a.zip/a.log", b.packed("zip", {}, links=[("a.log", "/var/log/a")]), "is a link"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_loss_is_named_and_makes_the_bundle_partial(tmp_path, name, content, words):
    seen = diagnosed(tmp_path / "in", OTHER | {name.split("/")[0]: content})

    (evidence,) = seen.finding("files-unsupported").evidence
    assert evidence.source == name and words in evidence.text
    assert exported(tmp_path / "in")[1].shortfall == [name]


def test_a_dangling_link_is_a_loss(tmp_path):
    (d.write(tmp_path / "in", OTHER) / "kubelet.log").symlink_to(tmp_path / "gone")

    assert exported(tmp_path / "in")[1].shortfall == ["kubelet.log"]


@pytest.mark.parametrize("name", ["vcenter-login.txt", "console.txt", "serial-numbers.txt"])
@pytest.mark.parametrize("beside", [OTHER, INSTALL], ids=["logs", "install"])
def test_a_note_stays_behind_unless_it_is_opened_by_itself(tmp_path, beside, name):
    path = d.write(tmp_path / "in", beside | {name: "vcenter.example.com\nadmin\nwalrus\n"})

    text, manifest = exported(path)

    assert "walrus" not in text and manifest.whole
    assert name in {each.what for each in manifest.missing}
    assert "walrus" in exported(path / name)[0]
    assert "walrus" in exported(path / "out.tar.gz")[0]


@pytest.mark.parametrize("name", ["notes.txt", "README", "console.txt"])
@pytest.mark.parametrize("beside", [OTHER, INSTALL], ids=["logs", "install"])
def test_of_a_note_only_the_pasted_lines_are_read_and_exported(tmp_path, beside, name):
    note = f"vCenter is admin / walrus\nI got connection refused, ask walrus\n{FAILURE}\nwalrus\n"
    seen = diagnosed(tmp_path / "in", beside | {name: note})

    text, manifest = exported(tmp_path / "in")

    assert "walrus" not in text and manifest.whole
    assert name in {each.what for each in manifest.missing}
    assert name in seen.finding("files-passed-over").title
    if beside is OTHER or name.endswith(".txt"):
        assert seen.finding(seen.causes[0]).area == "pull-secret"
        assert "docker://mirror.example.com" in text


@pytest.mark.parametrize("name", ["session.log", "session.out", "kubelet.txt"])
def test_a_file_that_is_named_as_a_log_keeps_its_prose(tmp_path, name):
    path = d.write(tmp_path / "in", OTHER | {name: f"Welcome, walrus\n{FAILURE}"})

    text, manifest = exported(path)

    assert "Welcome, walrus" in text and name not in {each.what for each in manifest.missing}


def test_like_files_take_one_line(tmp_path):
    pods = {f"namespaces/n{n}/core/pods.yaml": "kind: PodList\n" for n in range(300)}
    path = d.write(tmp_path, {"sent.tar": b.packed("tar", b.must_gather(pods))}) / "sent.tar"

    manifest = exported(path)[1]

    assert manifest.whole and len(manifest.missing) < 10
    assert [each for each in manifest.missing if each.what.endswith("/**/*.yaml (303)")]


FOLDERS = ["", "", "logs/", "x/y/z/a/b/c/", ".git/", "auth/", "bootstrap/journals/", "secrets/"]
ENDINGS = [".log", ".txt", ".json", ".yaml", "", ".log.zst", ".tar.gz", ".zip", ".7z", ".journal"]


def any_file(chance, name):
    """Where it holds text at all, that has a word which occurs nowhere else."""
    word = f"mark{name.rpartition('/')[2].partition('.')[0]}"
    content = chance.choice([b.journal(word).encode(), word.encode(), b"", NOISE, SEVEN_ZIP])
    if name.endswith((".tar.gz", ".zip")) and chance.random() < 0.8:
        return b.packed("zip" if name.endswith("zip") else "tar:gz", {"a.log": content})
    return zstd.compress(content) if name.endswith(".zst") else content


def stands_for(what, path):
    what = re.sub(r" \([\d,]+\)$", "", what)
    pattern = re.escape(what).replace(r"\*\*/\*", ".*")
    return re.match(pattern if what.endswith("/") else f"{pattern}$", path) or what.startswith(
        f"{path}/"
    )


@pytest.mark.parametrize("seed", range(12))
def test_every_file_of_the_input_is_exported_or_listed(tmp_path, seed):
    chance = random.Random(seed)
    names = [f"{chance.choice(FOLDERS)}f{n:02}{chance.choice(ENDINGS)}" for n in range(25)]
    files = {name: any_file(chance, name) for name in names} | (INSTALL if seed % 2 else OTHER)
    form = (None, "tar:gz", "zip")[seed % 3]
    path = d.write(tmp_path / "in", {"sent": b.packed(form, files)} if form else files)

    text, manifest = exported(path / "sent" if form else path)

    for number, name in enumerate(names):
        listed = any(stands_for(each.what, name) for each in manifest.missing)
        assert listed or f"markf{number:02}" in text, name
