import gzip
import json
import random
import tracemalloc
from contextlib import suppress

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.sources.install_dir import read_install_directory
from bootmedic.core.sources.locate import locate, locate_text
from bootmedic.core.sources.locating.log_sources import find_sources
from bootmedic.core.sources.logs import members
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.install_dirs import LOG
from tests.support.log_bundles import BUNDLE, found_in, packed

NAME = f"{BUNDLE}.tar.gz"
LONG = b.journal(*range(20_000)).encode()


def nested(depth):
    files = {"a.log": "text"}
    for _ in range(depth - 1):
        files = {"inner.tar": packed("tar", files)}
    return packed("tar:gz", files)


@pytest.mark.parametrize(
    ("name", "data"),
    [(NAME, packed("tar:gz", {"a.log": LONG})), ("a.log.gz", gzip.compress(LONG))],
    ids=["tar", "log"],
)
def test_a_cut_file_gives_what_it_holds_and_one_warning(tmp_path, name, data):
    found = found_in(d.write(tmp_path, {name: data[: len(data) // 2]}) / name)

    (text,) = found.texts.values()
    assert LONG.startswith(text)
    assert len(text) > len(LONG) * 0.4
    assert [(w.file, w.detail[:23]) for w in found.warnings] == [(name, "is damaged or cut short")]


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        (NAME, nested(5), "nested more than 4 deep"),
        (NAME, packed("tar:gz", {f"{n}.log": "x" for n in range(99)}), "more than 50 files"),
        (NAME, packed("zip", {"a.zip": packed("zip", {"a.log": "x" * 9**7})}), "unpacks to more"),
        ("a.log.gz", gzip.compress(b"x\n" * 9**7), "unpacks to more"),
    ],
    ids=["nesting", "members", "inner archive", "log"],
)
def test_past_a_limit_is_a_refusal_or_in_a_directory_a_warning(
    tmp_path, monkeypatch, name, data, words
):
    monkeypatch.setattr(members, "MOST_MEMBERS", 50)
    monkeypatch.setattr(members, "FREE_EXPANSION", 1 << 20)
    d.write(tmp_path, d.STAGED | {name: data})

    with pytest.raises(UnusableInput, match=words):
        locate(str(tmp_path / name), CancelToken())
    found = found_in(tmp_path)

    assert LOG in found.files
    assert [(w.file, words in w.detail) for w in found.warnings] == [(name, True)]


def test_nesting_up_to_the_limit_is_read():
    assert found_in(locate_text(nested(4), "sent")).texts == {"a.log": b"text"}


def test_a_large_zip_within_an_archive_is_named_and_skipped(monkeypatch):
    monkeypatch.setattr(members, "LARGEST_HELD_ZIP", 9)
    data = packed("tar", {"a.zip": packed("zip", {"a.log": "x"}), "b.log": "x"})

    found = found_in(locate_text(data, "sent"))

    assert (set(found.files), [w.file for w in found.warnings]) == ({"b.log"}, ["a.zip"])


def test_a_large_bundle_passes_in_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("bootmedic.core.sources.logs.cache.MOST_CACHED", 4 << 20)
    path = d.write(tmp_path, {NAME: b.packed_bundle({"a.log": b.POD_LINE * 600_000})}) / NAME
    tracemalloc.start()
    try:
        (source,) = find_sources(locate(str(path), CancelToken()), None, CancelToken())
        size = 0
        for _, stream in source.logs(lambda each: each.by_choice or pytest.fail(), CancelToken()):
            while block := stream.read(1 << 20):
                size += len(block)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < size / 4


SAMPLES = {
    "tar": packed("tar", b.log_bundle() | {"x" * 120 + ".log": "a long name"}),
    "tar.gz": b.packed_bundle({LOG: d.log(d.BOOTSTRAP_FAILED)}),
    "tar.xz": packed("tar:xz", b.agent_gather()),
    "zip": packed("zip", b.must_gather() | {NAME: b.packed_bundle()}),
    "export": b.export_entry(b"two\nlines") * 5,
    "record": json.dumps(b.log_bundle()["bootstrap/services/release-image.json"]).encode(),
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.slow
def test_no_damage_crashes_a_reader(sample):
    chance, read = random.Random(sample), 0
    for _ in range(120):
        data = bytearray(SAMPLES[sample])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.choice([0, 1, 1, 4, len(data)])] = chance.randbytes(1)
        if sample == "record":
            data = packed("tar", {"bootstrap/services/a.json": bytes(data)})
        with suppress(UnusableInput):
            location = locate_text(bytes(data), "sent")
            read_install_directory(location, CancelToken())
            read += bool(found_in(location).files)

    assert read
