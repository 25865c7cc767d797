"""A case says that it is checking for exactly as long as it is."""

import threading
from concurrent.futures import wait

import pytest

from bootmedic.core.collectors import cluster_api, consoles, inspection
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.fixes.wizard.steps import is_checking
from bootmedic.core.model.finding import Verdict
from bootmedic.core.practice.cloud import PracticeCloud
from tests.core.fixes.practice import PracticeSite
from tests.support.collecting import replace_collect
from tests.support.waiting import wait_until


@pytest.fixture
def case():
    with PracticeSite("healthy") as site:
        yield site.open()


class Gate:
    """Holds up a function, whose last argument is a cancel token, until it is released."""

    def __init__(self, real):
        self.reached, self.released = threading.Event(), threading.Event()

        def held(*arguments):
            self.reached.set()
            while not self.released.is_set():
                arguments[-1].sleep(0.01)
            return real(*arguments)

        self.held = held


@pytest.mark.parametrize("collector", [cluster_api.COLLECTOR, consoles.COLLECTOR])
def test_nothing_is_called_fine_before_the_last_answer(case, monkeypatch, collector):
    gate = Gate(collector.collect)
    replace_collect(monkeypatch, collector, gate.held)
    check = spawn(lambda: case.check(CancelToken()), "check")
    assert gate.reached.wait(30)
    wait_until(lambda: not (case.snapshot().checking or case.snapshot().reading_logs))
    wait_until(lambda: case.snapshot().cloud.asking == "answered")
    early = case.diagnosis()
    gate.released.set()
    late = check.result(30)

    assert (is_checking(early.snapshot), early.verdict.tone) == (True, Verdict.Tone.BUSY)
    assert (is_checking(late.snapshot), late.verdict.tone) == (False, Verdict.Tone.GOOD)


@pytest.mark.parametrize(("owner", "method"), [(inspection, "inspect"), (PracticeCloud, "survey")])
def test_a_cancelled_check_leaves_nothing_busy(case, monkeypatch, owner, method):
    gate, cancel = Gate(getattr(owner, method)), CancelToken()
    monkeypatch.setattr(owner, method, gate.held)
    check = spawn(lambda: case.check(cancel), "check")
    assert gate.reached.wait(30)
    cancel.cancel()

    assert isinstance(check.exception(30), Cancelled)
    diagnosis = case.diagnosis()
    assert not is_checking(diagnosis.snapshot)
    assert not any(reach.checking for reach in diagnosis.snapshot.reaches)
    assert diagnosis.verdict.tone is not Verdict.Tone.BUSY


def test_a_check_cancelled_after_the_machines_leaves_no_half_answer(case, monkeypatch):
    real, cancel = PracticeCloud.survey, CancelToken()

    def only_the_machines(self, hints, found, scope):
        real(self, hints, found, scope)
        scope.sleep(30)

    monkeypatch.setattr(PracticeCloud, "survey", only_the_machines)
    check = spawn(lambda: case.check(cancel), "check")
    wait_until(lambda: case.snapshot().cloud_facts)
    cancel.cancel()

    assert isinstance(check.exception(30), Cancelled)
    assert case.snapshot().cloud is None


def test_a_check_that_gives_way_to_the_next_leaves_no_gap(case, monkeypatch):
    gate, cancel = Gate(inspection.inspect), CancelToken()
    monkeypatch.setattr(inspection, "inspect", gate.held)
    check = spawn(lambda: case.check(cancel), "check")
    assert gate.reached.wait(30)
    case.expect_check()
    cancel.cancel()

    assert isinstance(check.exception(30), Cancelled)
    assert case.diagnosis().verdict.tone is Verdict.Tone.BUSY


def test_a_new_plan_wastes_no_login_and_no_inspection(case, monkeypatch):
    gate = Gate(inspection.inspect)
    monkeypatch.setattr(inspection, "inspect", gate.held)
    check = spawn(lambda: case.check(CancelToken()), "check")
    assert gate.reached.wait(30)
    case.plan()
    wait([check], 0.2)  # time for a plan that does not wait to cancel the inspections
    gate.released.set()

    snapshot = check.result(30).snapshot
    assert {reach.state for reach in snapshot.reaches} == {"ok"}
    assert len(snapshot.inspections) == len(snapshot.hosts)
    assert len(case.history.read()) == len(snapshot.hosts)
