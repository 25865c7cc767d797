"""The engine, with rules of the tests' own."""

import io
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core import text
from bootmedic.core.log_lines import time_of
from bootmedic.core.model.finding import Area
from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.progress import Outcome, Phase, Progress
from bootmedic.core.model.rule import LogRule, RuleKind
from bootmedic.core.signatures.rulebook import Rulebook, load_rulebook
from tests.support.log_cases import NOW, findings_in


def rule(name, area=Area.DNS, pattern=None, **fields):
    return LogRule(name, area, name, (pattern or name,), next_step="x", **fields)


def judged(rules, *logs, **options):
    found = findings_in(*logs, book=Rulebook(rules), **options)
    return [(f.id, f.severity, f.consequence_of) for f in found if f.id in {r.id for r in rules}]


def causes(rules, *logs, **options):
    return [name for name, severity, _ in judged(rules, *logs, **options) if severity == "cause"]


def test_the_loud_line_is_a_consequence_even_when_it_is_heavier_and_earlier():
    rules = [
        rule("loud", Area.OPERATOR, weight=7, consequence_of=("area:dns",)),
        rule("root", weight=4),
    ]

    assert judged(rules, ["loud"] * 50, ["root"]) == [
        ("root", "cause", None),
        ("loud", "problem", "root"),
    ]
    assert causes(rules, ["loud"]) == ["loud"]


def test_of_two_that_follow_from_each_other_the_heavier_remains():
    rules = [
        rule(name, consequence_of=("*",), weight=weight) for name, weight in (("aa", 3), ("bb", 6))
    ]

    assert causes(rules, ["aa", "bb"]) == ["bb"]


@pytest.mark.parametrize(
    ("area", "weight", "both"),
    [
        (Area.CLOCK, 5, True),
        (Area.CLOCK, 4, False),  # it knows little more than the kind of error
        (Area.OPERATOR, 8, True),
        (Area.OPERATOR, 7, False),  # any fault beneath it shows up there
        (Area.DNS, 7, True),
        (Area.DNS, 6, False),  # the first in other words
    ],
)
def test_a_second_cause_is_an_independent_fault(area, weight, both):
    rules = [rule("first", weight=9), rule("second", area, weight=weight)]

    assert causes(rules, ["second", "first"]) == ["first", "second"][: 1 + both]


def test_two_programs_that_fail_in_one_area_see_the_same_fault():
    rules = [rule("first", weight=9), rule("second", weight=8)]

    assert causes(rules, ["second"], ["first"]) == ["first"]


def test_a_line_belongs_to_one_rule():
    rules = [
        rule("vague", pattern="error", weight=2),
        rule("exact", pattern="error: disk", unless=("floppy",)),
        rule("harmless", pattern="retrying", kind=RuleKind.NOISE),
    ]

    assert [name for name, *_ in judged(rules, ["error: disk"])] == ["exact"]
    assert causes(rules, ["error: disk floppy"]) == ["vague"]
    assert judged(rules, ["error: disk, retrying"]) == []


def test_after_mirrors_only_the_brackets_count():
    rules = [rule("unauthorized", Area.PULL_SECRET, weight=4), rule("no such host", weight=9)]
    line = "(Mirrors also failed: [mirror.example.com/a: unauthorized]): example.com: no such host"

    assert causes(rules, [line]) == ["unauthorized"]


def test_repeats_fold_and_the_evidence_leads_to_its_line():
    lines = ["Jan 02 03:00:00 a x: boom 1", "quiet", "Jan 02 03:10:00 a x: boom 2", "quiet"]

    (found,) = findings_in(lines, book=Rulebook([rule("boom")]))

    assert found.repeats == "Logged 2 times, from Jan 02 03:00 to 03:10."
    assert (found.evidence[0].log, found.evidence[0].line) == ("log-0", 3)


def test_evidence_is_unquoted_redacted_and_cut_around_the_match():
    message = f'{"word " * 900}open \\"x\\": boom http://me:sesame@example.com {"word " * 900}'

    (found,) = findings_in(
        [f'level=error msg="{message}"'], book=Rulebook([rule("r", pattern='"x": boom')])
    )

    assert 'open "x": boom http://me:[redacted]@' in found.evidence[0].text
    assert len(found.evidence[0].text) < 700


STOPPED = ["Jan 02 03:00:00 a x: boom", "Jan 02 03:30:00 a x: quiet"]


@pytest.mark.parametrize(
    ("fields", "lines", "options", "stands"),
    [
        ({"cleared_by": ("fine",)}, ["boom", "fine"], {}, False),
        ({"cleared_by": ("fine",)}, ["boom", "fine", "boom"], {}, True),
        ({"cleared_by": ("fine",), "min_count": 2}, ["boom", "fine", "boom"], {}, False),
        ({"transient": True}, STOPPED, {}, False),
        ({"transient": True}, STOPPED[:1], {}, True),
        ({}, STOPPED, {}, True),
        (
            {"transient": True},
            ["Jan 02 03:58:00 a x: boom"],
            {"progress": Progress(Phase.API, Outcome.UNFINISHED)},
            False,
        ),
        (
            {"transient": True},
            ["Jan 02 03:50:00 a x: boom"],
            {"progress": Progress(Phase.API, Outcome.UNFINISHED)},
            True,
        ),
        (
            {"cleared_after": Phase.API},
            ["boom"],
            {"progress": Progress(Phase.BOOTSTRAP, Outcome.FAILED)},
            False,
        ),
        (
            {"cleared_after": Phase.API},
            ["boom"],
            {"progress": Progress(Phase.API, Outcome.FAILED)},
            True,
        ),
        ({}, ["boom"], {"progress": Progress(Phase.DONE, Outcome.COMPLETE)}, False),
        (
            {},
            ["boom"],
            {"progress": Progress(Phase.OPERATORS, Outcome.FAILED), "role": Role.BOOTSTRAP},
            False,
        ),
        ({"platforms": ("aws",)}, ["boom"], {"platform": "gcp"}, False),
        ({"platforms": ("aws",), "since": "4.9"}, ["boom"], {}, True),
        ({"since": "4.9"}, ["boom"], {"version": "4.10.1"}, True),
        ({"until": "4.9"}, ["boom"], {"version": "4.10.1"}, False),
        ({"logs": (LogKind.CONSOLE,)}, ["boom"], {"kind": LogKind.JOURNAL}, False),
        (
            {},
            ["boom"],
            {"kind": LogKind.STATUS, "progress": Progress(Phase.OPERATORS, Outcome.UNFINISHED)},
            False,
        ),
        (
            {},
            ["boom"],
            {"kind": LogKind.STATUS, "progress": Progress(outcome=Outcome.FAILED)},
            True,
        ),
        ({"kind": RuleKind.SYMPTOM}, ["boom"], {}, False),
    ],
)
def test_when_a_line_is_a_cause(fields, lines, options, stands):
    assert causes([rule("boom", **fields)], lines, **options) == ["boom"] * stands


@given(
    st.lists(st.text("ab é\t", max_size=9), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(4, 40),
)
def test_blocks_hold_the_same_lines_at_any_size(lines, ending, encoding, size):
    data = f"a{ending}{ending.join(lines)}{ending}".encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK", size + 6)
        blocks = list(text.blocks(io.BytesIO(data)))

    assert all(block.endswith(b"\n") for block in blocks)
    assert b"".join(blocks).decode().splitlines() == ["a", *lines]


@pytest.mark.parametrize(
    ("line", "time"),
    [
        ("Dec 31 23:59:58 host x: y", "2025-12-31T23:59:58+00:00"),
        ("E0102 03:04:05.678 1 a.go:1] y", "2026-01-02T03:04:05+00:00"),
        ('time="2021-06-24T10:39:43+02:00" level=info', "2021-06-24T10:39:43+02:00"),
        ('{"level":"warn","ts":"2025-12-12T09:01:38Z"}', "2025-12-12T09:01:38+00:00"),
        ("Thu 2025-01-02 03:04:05 UTC host x", "2025-01-02T03:04:05+00:00"),
        ("Feb 29 01:00:00 host x", "2024-02-29T01:00:00+00:00"),
        ("x509: current time 2021-05-14T00:00:21Z is before", None),
        ("Feb 31 01:00:00 host x", None),
    ],
)
def test_time_stamps(line, time):
    found = time_of(line, NOW)
    assert (found and found.isoformat()) == time


GOOD = '[[rule]]\nid = "ours"\ntitle = "T"\nnext_step = "N"\npatterns = ["our error"]\n'
HEAD = 'version = 1\narea = "proxy"\n'


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ("[[rule", "Expected"),
        (GOOD, "version = 1"),
        (HEAD, "no [[rule]]"),
        (HEAD + GOOD.replace("our error", "(?<=a)b"), "no RE2 pattern"),
        (HEAD + GOOD.replace("our error", "x*"), "empty line"),
        (HEAD + GOOD + "wieght = 3", "no field 'wieght'"),
        (HEAD + GOOD + "weight = 'high'", "weight"),
        (HEAD + GOOD + "since = 'four'", "a release is written"),
        (HEAD.replace("proxy", "weather") + GOOD, "area"),
    ],
)
def test_a_users_broken_file_is_named_and_the_good_one_is_used(tmp_path, broken, words):
    (tmp_path / "broken.toml").write_text(broken.replace("ours", "theirs"))
    (tmp_path / "good.toml").write_text(HEAD + GOOD, encoding="utf-16")

    book = load_rulebook(tmp_path)

    (warning,) = book.warnings
    assert warning.file.endswith("broken.toml") and words in warning.detail
    assert findings_in(["our error"], book=book)[0].id == "ours"


@pytest.mark.parametrize(("wrapper", "cause"), [(7, "inner"), (8, "outer")])
def test_the_inner_reason_outranks_a_wrapper_that_leaves_a_doubt(wrapper, cause):
    rules = [rule("outer", weight=wrapper, built_in=True), rule("inner", Area.PROXY, weight=5)]

    assert causes(rules, ["outer: while trying: inner"]) == [cause]


def test_a_constant_unknown_error_shows_in_a_long_journal_of_other_errors():
    def line(second, program, text):
        return f"2026-01-02T03:{second // 60:02}:{second % 60:02}+0000 node {program}[7]: {text}"

    lines = [line(0, "crio", "pulled an image " * 10)] * 1000
    lines += (line(n, "acme", "FATAL policy 7 blocked exec") for n in range(0, 600, 30))
    words = ("".join(each) for each in product("ghijklmnop", repeat=2))
    lines += (line(599, "kubelet", f"E0102 03:09:59.0 7 a.go:1] no {word}") for word in words)

    [found] = findings_in(lines, kind=LogKind.JOURNAL)

    assert "policy 7 blocked exec" in found.title
