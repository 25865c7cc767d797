import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bootmedic.core.bundle.summary import markdown_summary
from bootmedic.core.model.finding import Evidence, Severity
from tests.core.bundle.report_cases import crowded, practised, tainted
from tests.support.checks import FULL_DISK, NO_PING, TOO_MANY, not_inspected, with_checks

JIRA_LIMIT = 32_767
PIECES = [
    *"`*_\\#-+=>|!.()\n\r\t a1",
    *("```", "~~~", "    ", "<b>", "<!--", "&lt;", "[a](b)", "![a](b)", "[a]: b", "1. "),
]


@pytest.fixture(scope="module")
def diagnosis():
    return practised("pull-secret")


def parsed(diagnosis):
    return (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(markdown_summary(diagnosis))
    )


def with_cause(diagnosis, **changes):
    return replace(diagnosis, findings=(replace(diagnosis.findings[0], **changes),))


def structure(tokens):
    plain = ("text", "code_inline")
    return [(t.type, [c.type for c in t.children or () if c.type not in plain]) for t in tokens]


def test_it_has_the_verdict_the_cause_its_evidence_and_the_hosts(diagnosis):
    summary = markdown_summary(diagnosis)
    assert summary.startswith("## registry.example.com refuses the login in the pull secret\n")
    assert "**Cluster:** demo · AWS · 4.18.5" in summary
    assert "**Next:** Get a fresh login for registry.example.com, prove it with `podman" in summary
    assert "- Port closed (3): master-0, master-1 and master-2\n- Logged in (1)" in summary
    fence = next(token for token in parsed(diagnosis) if token.type == "fence")
    assert diagnosis.findings[0].evidence[0].text in fence.content


def test_with_no_cause_the_problems_are_told_in_full(diagnosis):
    summary = markdown_summary(with_cause(diagnosis, severity=Severity.PROBLEM))
    assert "### Problem: registry.example.com" in summary and "Also found" not in summary


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
@example("x\n```\n# out\n````\n<b>")
def test_no_text_changes_the_structure(diagnosis, text):
    def saying(words):
        told = dict.fromkeys(("title", "explanation", "next_step", "command"), words)
        return parsed(with_cause(diagnosis, evidence=(Evidence(words, words),), **told))

    assert structure(saying(text)) == structure(saying("harmless"))


def test_names_cannot_link_mention_or_format(diagnosis):
    tokens = parsed(tainted(diagnosis, " @all #12 https://example.com <b> **x** {code}\n# h"))
    assert structure(tokens) == structure(parsed(tainted(diagnosis, " harmless")))
    prose = "".join(c.content for t in tokens for c in t.children or () if c.type == "text")
    assert not set(prose) & set("@#<*{") and "://" not in prose


def test_500_hosts_take_a_few_lines(diagnosis):
    summary = markdown_summary(crowded(diagnosis))
    assert "- Timed out (50): worker-0, " in summary and "and 446 more" in summary
    assert len(summary) < len(markdown_summary(diagnosis)) + 2500


def test_endless_text_and_findings_still_fit_a_ticket(diagnosis):
    long = tainted(diagnosis, " word" * 2000)
    causes = tuple(replace(long.findings[0], id=str(number)) for number in range(200))
    summary = markdown_summary(replace(long, findings=causes + long.findings))
    assert len(summary) < JIRA_LIMIT


def test_a_command_is_given_whole_or_not_at_all(diagnosis):
    assert "```\noc get csr\n```" in markdown_summary(with_cause(diagnosis, command="oc get csr"))
    assert "oc delete" not in markdown_summary(with_cause(diagnosis, command="oc delete " * 200))


def test_the_checks_are_a_table_with_the_output_of_those_that_did_not_pass(diagnosis):
    checked = with_checks(crowded(diagnosis), FULL_DISK, NO_PING)
    summary, tokens = markdown_summary(checked), parsed(checked)
    assert sum(token.type == "tr_open" for token in tokens) == 7
    assert re.search(r"(?m)^\| master-1 (\| ok )+\| \*\*FAIL\*\* ", summary)
    assert f"**Failed:** Host › Disk on master-1: {FULL_DISK.detail}\n\n<details>" in summary
    assert f"{FULL_DISK.output}\n" in [token.content for token in tokens if token.type == "fence"]
    assert f"and 467 more: {TOO_MANY}" in summary and "try clock" not in summary


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
@example("a\\|b\n```\n</details>")
def test_no_text_of_a_check_changes_the_structure(diagnosis, text):
    def saying(words):
        told = dict.fromkeys(("host", "detail", "command", "output"), words)
        checks = (replace(FULL_DISK, **told), not_inspected(f"{words}2", words))
        return parsed(replace(diagnosis, checks=checks))

    assert structure(saying(text)) == structure(saying("harmless"))


def test_endless_checks_still_fit_a_ticket_which_says_where_the_rest_is(diagnosis):
    long = tainted(diagnosis, " word" * 2000)
    failed = (
        replace(FULL_DISK, host=f"h{n}", detail=f"{n} " * 900, output="x" * 9000) for n in range(99)
    )
    findings = tuple(replace(long.findings[0], id=str(number)) for number in range(200))
    summary = markdown_summary(replace(long, findings=findings, checks=tuple(failed)))
    assert len(summary) < JIRA_LIMIT and "have the rest" in summary
    assert summary.count("<details>") == summary.count("</details>")
