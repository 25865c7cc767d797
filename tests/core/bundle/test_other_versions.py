"""An earlier version's bundle opens whole; a later or damaged one loses only what is unknown."""

import json
import os
import tarfile
from contextlib import closing
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.recording import read_recording, stored_part
from bootmedic.core.case.analysis import analyze, judge
from bootmedic.core.collectors.snapshot import replayed
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Request
from bootmedic.core.model.codec import encode
from bootmedic.core.model.decision import Course
from bootmedic.core.sources.tree import FolderTree
from tests.stress.outputs import offline_case
from tests.support.environment import ROOT
from tests.support.install_dirs import write
from tests.support.stored import not_read, places

pytestmark = pytest.mark.slow

FOLDER = Path(os.environ.get("BUNDLE_SAMPLES", ROOT / "tests/samples/bundle"))
SAMPLES = sorted(FOLDER.glob("*.tar.gz"))
STRIDE = 1 if "BUNDLE_SAMPLES" in os.environ else 5  # a folder of other bundles gets every field
PRIVATE_SUBNET = ROOT / "tests/samples/bundle/v1-private-subnet.tar.gz"
OF_THE_RUN = {
    "checking",
    "awaiting_answers",
    "reading_logs",
    "logs",
    "rules",
    "recorded",
    "manifest",
}
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def files_of(sample):
    with tarfile.open(sample) as archive:
        return {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}


def changed(stored, path, value):
    """Returns a copy, which shares all that is not on the path."""
    step, *rest = path
    result = stored.copy()
    result[step] = changed(stored[step], rest, value) if rest else value
    return result


def edited(folder, *path, value, file=layout.SNAPSHOT, without=""):
    files = {name: data for name, data in files_of(PRIVATE_SUBNET).items() if name != without}
    return write(folder / "sent", files | {file: changed(json.loads(files[file]), path, value)})


def ids(diagnosis, severity="cause"):
    return [finding.id for finding in diagnosis.findings if finding.severity == severity]


def warned(diagnosis):
    (warning,) = diagnosis.snapshot.warnings
    assert "files-read-in-part" in ids(diagnosis, "note")
    return str(warning)


def exported(source, target):
    with offline_case(source) as case, closing(Draft(case, Request())) as draft:
        case.check(CancelToken())
        draft.collect(CancelToken())
        return draft.write(target, (), CancelToken()).path


@each_sample
def test_every_field_of_version_1_is_read(sample, tmp_path):
    files = files_of(sample)

    read = read_recording(FolderTree(write(tmp_path / "sent", files)))

    assert (read.warnings, read.makers_findings) == ((), None)
    assert not_read(json.loads(files[layout.MANIFEST]), encode(read.manifest)) == []
    assert not_read(json.loads(files[layout.LOGINS]), encode(read.logins)) == []
    stored = json.loads(files[layout.SNAPSHOT])
    for path in not_read(stored, encode(stored_part(read.snapshot))):
        assert path[-1] in OF_THE_RUN and not reduce(getitem, path, stored), path
    makers = json.loads(files[layout.FINDINGS])
    assert ids(analyze(str(sample))) == [f["id"] for f in makers if f["severity"] == "cause"]


def test_a_new_bundle_stores_no_progress(tmp_path):
    stored = json.loads(files_of(exported(PRIVATE_SUBNET, tmp_path / "o.tar.gz"))[layout.SNAPSHOT])

    assert stored["reaches"] and OF_THE_RUN.isdisjoint({*stored, *stored["reaches"][0]})


@pytest.mark.parametrize(
    ("path", "lost"),
    [
        (("later",), []),
        (("hosts", 0, "addresses", 0, "later"), []),
        (("mode",), [("mode",)]),
        (("cluster", "kind"), [("cluster", "kind")]),
        (("cluster", "masters"), [("cluster", "masters")]),
        (("taken_at",), [("taken_at",)]),
        (("hosts", 1, "role"), [("hosts", 1, "role")]),
        (("reaches", 0, "best", "kind"), [("reaches", 0, "best", "kind")]),
        (("cloud", "facts", "machines", 1, "power"), [("cloud", "facts", "machines", 1, "power")]),
    ],
)
def test_an_unknown_field_or_value_costs_only_itself(tmp_path, path, lost):
    whole = analyze(str(PRIVATE_SUBNET))

    seen = analyze(str(edited(tmp_path, *path, value="hunter2")))

    assert ids(seen) == ids(whole) == ["subnet-not-public"]
    assert f"{path[-1]} is " in warned(seen) and "hunter2" not in warned(seen)
    was, now = (
        encode(read_recording(FolderTree(folder)).snapshot)
        for folder in (write(tmp_path / "whole", files_of(PRIVATE_SUBNET)), tmp_path / "sent")
    )
    assert not_read(was, now) == lost


@pytest.mark.parametrize(("field", "hosts"), [("hosts", 4), ("reaches", 5)])
def test_a_damaged_record_costs_only_itself(tmp_path, field, hosts):
    seen = analyze(str(edited(tmp_path, field, 2, value=[])))

    assert ids(seen) == ["subnet-not-public"]
    assert f"{field}[2] is left out" in warned(seen)
    assert len(seen.snapshot.hosts) == hosts
    assert sum(reach.state.fails for reach in seen.snapshot.reaches) == 3


def test_a_newer_manifest_is_read_and_named(tmp_path):
    seen = analyze(str(edited(tmp_path, "version", value=2, file=layout.MANIFEST)))

    assert "its format, 2, is newer" in warned(seen) and seen.snapshot.manifest.members


def test_a_cause_whose_proof_is_lost_is_only_passed_on_and_so_it_stays(tmp_path):
    sent = edited(tmp_path, "cloud", value=7)

    for bundle in (sent, exported(sent, tmp_path / "again.tar.gz")):
        seen = analyze(str(bundle))
        assert ids(seen) == []
        (passed_on,) = (f for f in seen.findings if f.id == "recorded-cause")
        assert passed_on.title.endswith(analyze(str(PRIVATE_SUBNET)).verdict.headline)


def test_without_the_makers_findings_nothing_is_confirmed(tmp_path):
    seen = analyze(str(edited(tmp_path, "cloud", value=7, without=layout.FINDINGS)))

    assert ids(seen) == [] and any(f.title.startswith("Unconfirmed: ") for f in seen.findings)


@each_sample
def test_no_loss_gives_a_new_cause_or_advises_starting_over(sample, tmp_path):
    files = files_of(sample)
    stored, whole = json.loads(files[layout.SNAPSHOT]), analyze(str(sample))
    unrecorded = {name: data for name, data in files.items() if name != layout.SNAPSHOT}
    folder = write(tmp_path / "sent", unrecorded)
    own = replace(analyze(str(folder)).snapshot, warnings=())
    # Each field once, in the first entry that has it.
    paths = {
        tuple(key for key in path if isinstance(key, str)): path
        for path, _ in reversed(list(places(stored)))
    }
    for path in list(paths.values())[::STRIDE]:
        for value in ("later", [[]]):
            (folder / layout.SNAPSHOT).write_text(json.dumps(changed(stored, path, value)))
            recording = read_recording(FolderTree(folder))
            if not recording.warnings:  # any text is as good as another there
                assert value == "later" or path[-1] in OF_THE_RUN, path
                continue
            seen = judge(replayed(recording, own))
            assert seen.snapshot.recorded, path
            assert set(ids(seen)) <= set(ids(whole)), path
            assert seen.decision.course in {*Course} - {Course.START_OVER} | {whole.decision.course}
