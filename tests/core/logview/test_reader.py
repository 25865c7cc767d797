import random

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled, UnusableInput
from bootmedic.core.logview import blocks, reader
from bootmedic.core.logview.index import LineIndex
from bootmedic.core.logview.levels import Level
from bootmedic.core.logview.query import Query
from bootmedic.core.logview.reader import LogReader, Point
from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.redaction.stream import CONTEXT
from bootmedic.core.sources.logs.data import MemoryData

NEVER = CancelToken()
KNOWING = Redactor(["hunter2!"])
BODY = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"] * 3 + ["Ag=="]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


class Growing(MemoryData):
    def __init__(self, content):
        super().__init__(lambda: self.content)
        self.content = content


def reading(text, least=Level.DEBUG, redactor=KNOWING):
    data = Growing(text.encode())
    return LogReader(data, LineIndex(data), redactor, least)


def texts(log):
    return [line.text for line in log.after(0, 10**6, NEVER).lines]


def matching(log, text, **how):
    found = log.count(Query(text, **how), 0, NEVER, print)
    return [line.number for line in log.numbered(found.lines)]


@pytest.mark.parametrize("seed", range(12))
def test_lines_and_numbers_agree_with_splitting_from_either_end(seed):
    chance = random.Random(seed)
    lengths = [0, 1, 80, 5000, 2**16 - 1, 2**16, blocks.BLOCK - 1, blocks.BLOCK, 300_000]
    lines = [" " * chance.choice(lengths) for _ in range(30)] + ["last"]
    log = reading("\n".join(lines) + "\n" * (seed % 2), redactor=None)
    starts = [sum(len(line) + 1 for line in lines[:n]) for n in range(len(lines))]

    assert [log.index.offset_of(n + 1, NEVER) for n in range(len(lines))] == starts
    assert log.index.offset_of(10**9, NEVER) == starts[-1]
    assert log.index.extent.lines == len(lines)
    forward = log.after(0, 99, NEVER).lines
    assert forward == log.before(log.data.size(), 99, NEVER).lines
    assert [(line.offset, line.number) for line in forward] == [
        (start, n + 1) for n, start in enumerate(starts)
    ]


def test_the_end_is_read_before_it_has_numbers():
    log = reading("line\n" * 100_000)
    last = log.before(log.data.size(), 2, NEVER).lines
    assert [(line.text, line.number) for line in last] == [("line", None)] * 2
    log.index.advance(NEVER)
    assert [line.number for line in log.numbered(last)] == [99_999, 100_000]


def test_the_index_follows_growth_and_notices_a_rewrite():
    log = reading("one\ntw")
    assert log.index.advance(NEVER).lines == 2
    log.data.content += b"o\nthree\n"
    assert (log.index.advance(NEVER).lines, log.index.extent.rewrites) == (3, 0)
    log.data.content = b"another log, and a longer one\n"
    assert log.index.advance(NEVER).rewrites == 1
    assert log.index.advance(NEVER).lines == 1


def test_a_filter_keeps_the_numbers():
    log = reading("level=info a\nlevel=error b\nlevel=debug c\nW0101 00:00:00 d\n", Level.WARNING)
    assert [line.number for line in log.after(0, 9, NEVER).lines] == [2, 4]
    assert matching(log, "level") == [2]


@pytest.mark.parametrize("prefix", ["", "Jan 01 00:00:00 bootstrap sh[1]: "])
@pytest.mark.parametrize("key", [[BEGIN, *BODY, END], [BEGIN, *BODY], [*BODY, END]])
def test_a_private_key_is_hidden_even_without_one_of_its_edges(prefix, key):
    log = reading("".join(f"{prefix}{line}\n" for line in ["it began", *key, "it went on"]))
    shown = texts(log)
    assert (shown[0], shown[-1]) == (f"{prefix}it began", f"{prefix}it went on")
    assert not any(part in "".join(shown) for part in BODY)
    assert matching(log, "MIIE") == []
    middle = log.index.offset_of(4, NEVER)
    assert log.after(middle, 1, NEVER).lines[0].text == prefix + MASK


def test_a_cut_line_does_not_end_in_half_a_secret():
    line = f"token={'x' * (blocks.HEAD - 12)} hunter2! and more"
    assert texts(reading(line)) == [f"token={MASK} {MASK} and more"]
    endless = f"token={'x.' * ((blocks.HEAD + CONTEXT - 12) // 2)} hunter2! and more\n"
    assert texts(reading(endless)) == [f"token={MASK} …"]


@pytest.mark.parametrize(
    "pattern", ["hunter", r"with [h\[]", r"hunter|redacted", r"with .*ok", r"hunter|\x{fffd}"]
)
def test_search_cannot_probe_a_secret(pattern):
    assert matching(reading("login with hunter2! ok \x01\n"), pattern, regex=True) == []


@pytest.mark.parametrize(
    ("text", "how", "numbers"),
    [
        ("ERROR", {}, [1, 2]),
        ("ERROR", {"match_case": True}, [2]),
        ("a.c", {}, [3]),
        ("a.c$", {"regex": True}, [1, 3]),
        ("^$", {"regex": True}, [5]),
        ("[ OK ] ÉTÉ", {}, [4]),
        (r"abc\s+ERROR", {"regex": True}, []),
    ],
)
def test_search(text, how, numbers):
    log = reading("error abc\r\nERROR hunter2!\r\na.c\r\n[\x1b[32m OK \x1b[0m] été\r\n\r\n")
    assert matching(log, text, **how) == numbers


def test_spans_are_in_characters():
    assert Query("b").spans(f"é漢b {MASK} b") == [(2, 3), (15, 16)]


def test_a_bad_expression_is_explained():
    with pytest.raises(UnusableInput, match="missing"):
        Query("(a", regex=True)


def test_find_goes_round_in_both_directions():
    log, query = reading("a\nhit 1\nb\nhit 2\nc\n"), Query("hit")
    found = [
        log.find(query, origin, NEVER, backwards=backwards).text
        for origin, backwards in ((3 + 5, False), (16, False), (10, True), (2, True))
    ]
    assert found == ["hit 2", "hit 1", "hit 1", "hit 2"]
    assert log.find(Query("absent"), 2, NEVER, backwards=True) is None


def test_counting_and_copying_are_bounded(monkeypatch):
    monkeypatch.setattr(reader, "MOST_COUNTED", 3)
    monkeypatch.setattr(reader, "MOST_COPIED", 3)
    log = reading("abcd\n" * 10)
    assert matching(log, "b") == [1, 2, 3, 4]
    assert log.text_between(Point(0, 1), Point(10, 2), NEVER) == ("bcd\nabcd\nab", True)
    assert log.text_between(Point(0, 0), Point(45, 2), NEVER) == ("abcd\nabcd\nabcd", False)


def test_a_search_can_be_called_off():
    cancel = CancelToken()
    cancel.cancel()
    with pytest.raises(Cancelled):
        reading("a\n").find(Query("b"), 0, cancel)
