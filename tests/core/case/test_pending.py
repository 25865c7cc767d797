"""A case says that it is checking for exactly as long as it is."""

import threading
from concurrent.futures import wait

import pytest

from bootmedic.core.case.cloud import CaseCloud
from bootmedic.core.case.inspector import Inspector
from bootmedic.core.case.kube import CaseKube
from bootmedic.core.case.observer import Observer
from bootmedic.core.case.pending import PendingChecks
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.fixes.wizard.steps import is_checking
from bootmedic.core.model.finding import Verdict
from bootmedic.core.practice.cloud import PracticeCloud
from tests.core.fixes.practice import PracticeSite
from tests.support.waiting import wait_until


@pytest.fixture
def case():
    with PracticeSite("healthy") as site:
        yield site.open()


def hold_up(monkeypatch, owner, method):
    """The events that say it was reached, and that let it go on."""
    reached, released, real = threading.Event(), threading.Event(), getattr(owner, method)

    def held(*arguments):
        reached.set()
        while not released.is_set():
            arguments[-1].sleep(0.01)
        return real(*arguments)

    monkeypatch.setattr(owner, method, held)
    return reached, released


@pytest.mark.parametrize(("owner", "method"), [(CaseKube, "ask"), (CaseCloud, "read_consoles")])
def test_nothing_is_called_fine_before_the_last_answer(case, monkeypatch, owner, method):
    reached, released = hold_up(monkeypatch, owner, method)
    check = spawn(lambda: case.check(CancelToken()), "check")
    assert reached.wait(30)
    wait_until(lambda: not (case.snapshot().checking or case.logs.reading))
    wait_until(lambda: case.cloud.report.asking == "answered")
    early = case.diagnosis()
    released.set()
    late = check.result(30)

    assert (is_checking(early.snapshot), early.verdict.tone) == (True, Verdict.Tone.BUSY)
    assert (is_checking(late.snapshot), late.verdict.tone) == (False, Verdict.Tone.GOOD)


@pytest.mark.parametrize(("owner", "method"), [(Observer, "_check"), (PracticeCloud, "survey")])
def test_a_cancelled_check_leaves_nothing_busy(case, monkeypatch, owner, method):
    (reached, _), cancel = hold_up(monkeypatch, owner, method), CancelToken()
    check = spawn(lambda: case.check(cancel), "check")
    assert reached.wait(30)
    cancel.cancel()

    assert isinstance(check.exception(30), Cancelled)
    diagnosis = case.diagnosis()
    assert not is_checking(diagnosis.snapshot)
    assert not any(reach.checking for reach in diagnosis.snapshot.reaches)
    assert diagnosis.verdict.tone is not Verdict.Tone.BUSY


def test_a_check_that_gives_way_to_the_next_leaves_no_gap():
    endings = []
    checks = PendingChecks(lambda: None, lambda: endings.append("ended"))
    with checks.running() as set_dialling:
        checks.expect()
    assert (checks.any, endings) == (True, [])

    checks.withdraw()
    set_dialling(True)  # by a thread that outlived its check
    assert (checks.any, checks.dialling, endings) == (False, False, ["ended"])


def test_hosts_that_turn_up_late_cost_no_inspection(case, monkeypatch):
    reached, released = hold_up(monkeypatch, Inspector, "inspect")
    replanning, let_logins_end = threading.Event(), case.network.let_logins_end
    news = iter([True])
    monkeypatch.setattr(case, "take_up_hosts", lambda: reached.wait(30) and next(news, False))
    monkeypatch.setattr(
        case.network, "let_logins_end", lambda cancel: (replanning.set(), let_logins_end(cancel))
    )
    check = spawn(lambda: case.check(CancelToken()), "check")
    assert replanning.wait(30)
    wait([check], 0.2)  # time for a plan that does not wait to call the inspections off
    released.set()

    assert len(check.result(30).snapshot.inspections) == 2
    assert len(case.history.read()) == len(case.snapshot().hosts)
