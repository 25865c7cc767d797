from dataclasses import replace

import pytest

from bootmedic.core.model.check import CheckOutcome
from bootmedic.core.model.check_table import CheckTable
from bootmedic.core.model.route_tree import route_tree
from tests.core.bundle.report_cases import crowded, practised
from tests.support.checks import FULL_DISK, NO_PING, not_inspected, passed, with_checks


def test_it_has_only_the_columns_that_some_host_has_in_their_groups():
    ids = ("units", "brand-new", "dns-api", "disk")

    table = CheckTable([*(passed(each, "master-0") for each in ids), not_inspected("master-1")])

    assert table.groups == [
        ("DNS", ["dns-api"]),
        ("Host", ["disk", "units"]),
        ("Other", ["brand-new"]),
    ]


@pytest.mark.parametrize(
    ("checks", "summary", "word"),
    [
        (
            [FULL_DISK, passed("clock", "master-1")],
            "1 check failed, on master-1. 1 passed.",
            "1 failed",
        ),
        (
            [passed("clock", "master-2"), NO_PING],
            "No check failed. 1 passed, 1 unknown.",
            "1 passed",
        ),
        ([NO_PING], "No check failed. 1 unknown.", "1 unknown"),
        (
            [not_inspected("a"), passed("registered", "a")],
            "1 host was not checked. No check failed. 1 passed.",
            "Not checked",
        ),
        ([not_inspected("master-0")], "1 host was not checked.", "Not checked"),
        ([replace(FULL_DISK, host=None)], "1 check failed, on this computer.", "1 failed"),
    ],
)
def test_the_summary_and_a_hosts_word_claim_no_more_than_is_known(checks, summary, word):
    table = CheckTable(checks)

    assert (table.summary, table.rows[checks[0].host].status.word) == (summary, word)


def test_hosts_share_a_line_only_if_their_checks_say_the_same():
    other = replace(FULL_DISK, host="master-2", detail="/boot is full")
    same = replace(FULL_DISK, host="master-0")

    alike = CheckTable([same, FULL_DISK, other]).alike(CheckOutcome.FAILED)

    assert alike == [[same, FULL_DISK], [other]]


def test_a_worker_that_differs_is_never_folded_into_the_others():
    diagnosis = with_checks(crowded(practised("healthy")), replace(FULL_DISK, host="worker-7"))

    labels = [label for label, _ in CheckTable(diagnosis.checks).folded(diagnosis.snapshot)]

    assert labels[2:] == ["master-0", "master-1", "master-2", "worker-0 +28 more", "worker-7"]


def test_the_map_marks_a_host_that_failed_a_check_and_no_other():
    diagnosis = with_checks(crowded(practised("healthy")), FULL_DISK, NO_PING)

    words = {node.title: node.status.word for node in route_tree(diagnosis).walk()}

    assert (words["master-1"], words["2 masters"]) == ("1 check failed", "Logged in")
