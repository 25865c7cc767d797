"""A practice cluster in the window, for the tests of fixes."""

import threading
from contextlib import ExitStack, closing

import pytest

from bootmedic.core.practice.changes import PracticeChanges
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named
from bootmedic.core.practice.world import LAPTOP


class Practice:
    def __init__(self, user, clusters):
        self._user, self._clusters = user, clusters

    def build(self, scenario):
        self.cluster = self._clusters.enter_context(
            closing(PracticeCluster(scenario_named(scenario)))
        )
        self.world = self.cluster.world

    def start(self, scenario, **options):
        self.build(scenario)
        self.reopen(**options)

    def reopen(self, **options):
        self._user.start(self.cluster.path, self.cluster.environment, **{"timeout": 1, **options})
        self.settle()

    def settle(self):
        session = self._user.view.session
        self._user.until(lambda: not session.case.scheduler.pending)
        self._user.until(lambda: not session.diagnosis.snapshot.awaiting_answers)

    def plan_ssh_rule(self):
        self.start("closed-group", source_ip=LAPTOP)
        self._user.click("Allow SSH from here")
        self._user.sees("What will change")

    def open_ssh(self):
        self.plan_ssh_rule()
        self._user.click("Apply")
        self._user.click("Done")

    @property
    def states(self):
        return [run.state for run in self._user.view.session.case.fixes.history.runs]

    @property
    def rules(self):
        return [(rule.first_port, rule.cidr) for rule in self.world.admitted.values()]


@pytest.fixture
def practice(user):
    with ExitStack() as clusters:
        yield Practice(user, clusters)
        user.close()


@pytest.fixture
def hanging_cloud(monkeypatch):
    """Its first rule is made, but the answer never comes. The event is set by then."""
    made, admit = threading.Event(), PracticeChanges.admit

    def hang(self, group, cidr, port, mark, cancel):
        added = admit(self, group, cidr, port, mark, cancel)
        if not made.is_set():
            made.set()
            cancel.sleep(60)
        return added

    monkeypatch.setattr(PracticeChanges, "admit", hang)
    return made
