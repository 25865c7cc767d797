"""A host's answer is a stranger's data."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.export.collect import folder
from bootmedic.core.export.collect.frames import Broken, Frames, marker, unpacked
from bootmedic.core.export.collect.over_ssh import Transfer
from bootmedic.core.model.host import Host, Role
from tests.core.export.test_collect_lab import Kept

START = marker("0123abcd")


def answer(*files, pack=gzip.compress):
    packing = b"gzip" if pack is gzip.compress else b"plain"
    notices = [b"begin %s 0\n" % packing]
    for name, content in files:
        notices += [b"file %s\n" % name.encode() + pack(content), b"end 0 \n"]
    return b"A greeting from .bashrc\n" + b"".join(START + n for n in (*notices, b"done\n"))


def received(data, step=1 << 16, name="worker-0"):
    pieces, kept = (data[at : at + step] for at in range(0, len(data), step)), Kept()

    def receive():
        if piece := next(pieces, None):
            return piece
        raise Broken("it ended")

    own = folder.HostFolder(Host(name, Role.WORKER), kept, str)
    Transfer(Frames(receive, "0123abcd"), own).run()
    return kept


@given(
    st.lists(st.text("ab\n\x1e0123 ", max_size=200), max_size=4),
    st.integers(1, 60),
    st.sampled_from([gzip.compress, bytes]),
)
def test_files_arrive_unchanged_however_the_stream_is_divided(texts, step, pack):
    files = [(f"journals/{n}.log", text.encode()) for n, text in enumerate(texts)]

    kept = received(answer(*files, pack=pack), step)

    assert (list(kept.files.values()), kept.gaps, kept.cut) == (texts, {}, {})


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_a_stream_cut_anywhere_is_known_to_be_and_leaves_no_half_line(pack):
    text = "".join(f"line {n} password=hunter{n}\n" for n in range(12))
    data = answer(("journals/a.log", text.encode()), pack=pack)

    for length in range(len(data)):
        kept = received(data[:length])
        part = "".join(kept.files.values())
        assert kept.gaps and text.startswith(part) and part[-1:] in ("", "\n")


@pytest.mark.parametrize(
    "name",
    [
        "../manifest.json",
        "/etc/passwd",
        "journals/..",
        "journals/../../x",
        "journals/a\\..\\b",
        "journals/c:x",
        "journals/NUL.log",
        "journals/" + "x" * 300,
        "containers/bootstrap-control-plane",
        "rendered-assets/openshift/tls/a.key",
        "journals/A.log",
        "",
    ],
)
def test_a_bad_or_repeated_name_is_listed_and_costs_nothing_else(name):
    kept = received(answer(("journals/a.log", b"a"), (name, b"bad"), ("journals/b.log", b"b")))

    assert list(kept.files.values()) == ["a", "b"] and len(kept.gaps) == 1


def test_a_hosts_own_name_is_one_folder():
    kept = received(answer(("journals/a.log", b"a")), name="../fe80::1")

    assert list(kept.files) == ["workers/.._fe80__1/journals/a.log"]


def test_a_bomb_expands_in_small_blocks_and_no_further_than_the_caps(monkeypatch):
    monkeypatch.setattr(folder, "LARGEST_FILE", 3 << 20)
    monkeypatch.setattr(folder, "LARGEST_HOST", 6 << 20)
    bomb = b"\n" * (20 << 20)

    kept = received(answer(*((f"journals/{n}.log", bomb) for n in range(3))))

    sizes = [len(block) for block in unpacked([gzip.compress(bomb)])]
    assert (max(sizes), sum(sizes)) == (1 << 20, len(bomb))
    assert list(kept.cut.values()) == ["it is larger than 3 MB", "the host has sent 6 MB"]


def test_damage_costs_one_file():
    data = answer(("journals/a.log", b"a\n"), ("journals/b.log", b"b\n"))

    kept = received(data.replace(b"\x1f\x8b", b"??", 1))

    assert list(kept.files.values()) == ["b\n"]
    assert list(kept.gaps.values()) == ["it arrived damaged"]


@pytest.mark.parametrize(
    ("data", "why"),
    [(START + b"x" * 20_000, "garbled"), ((START + b"noise\n") * 4000, "too many")],
    ids=["long", "many"],
)
def test_endless_notices_end_the_transfer(data, why):
    assert why in "".join(received(data).gaps.values())
