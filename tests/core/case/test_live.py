"""The indicators follow the world by themselves."""

import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from bootmedic.core.case.runner import CaseRunner
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.core.practice.pki import SshKeyPair
from tests.support.seen import Seen
from tests.support.waiting import wait_until

BRISK = PollIntervals(working=0.3, failing=0.3, service=0.5, environment=0.2)
NEVER = PollIntervals(working=999, failing=999, service=999, environment=0.2)


class Watcher:
    def __init__(self, case, intervals):
        self.seen, self.errors = None, []
        self.live = CaseRunner(
            case, lambda d: setattr(self, "seen", Seen(d)), self.errors.append, intervals
        )
        self.live.begin()

    def until(self, *states):
        def settled():
            seen = self.seen
            return (
                seen
                and not seen.snapshot.checking
                and list(seen.states.values()) == list(states)
                and seen
            )

        return wait_until(settled, lambda: (self.seen.states, self.errors))


@pytest.fixture
def watch(site):
    watchers = []

    def start(intervals=BRISK, **options):
        watchers.append(Watcher(site.open(**options), intervals))
        return watchers[-1]

    yield start
    for watcher in watchers:
        watcher.live.stop()
        assert not watcher.errors


def test_a_host_goes_down_and_returns_without_another_login(site, watch):
    site.cluster(masters=1)
    watcher = watch()
    first = watcher.until("ok", "ok").snapshot.reaches[1].checked_at
    wait_until(lambda: watcher.seen.snapshot.reaches[1].checked_at > first)
    watcher.until("ok", "ok")

    site.masters[0].stop_sshd()
    watcher.until("ok", "refused")
    site.masters[0].start_sshd()
    watcher.until("ok", "open")

    assert (site.bootstrap.logins, site.masters[0].logins) == (1, 1)


def test_a_jump_that_dies_is_blamed_and_then_rebuilt(site, watch):
    site.cluster(masters=1)
    watcher = watch()
    watcher.until("ok", "ok")

    site.bootstrap.drop_packets()
    assert watcher.until("timeout", "no-route").causes == ["ssh-timeout"]
    site.bootstrap.filter()

    assert watcher.until("ok", "open").causes == []


def test_a_refused_login_is_retried_only_when_asked(site, watch):
    site.cluster(masters=1).bootstrap.authorize(SshKeyPair.generate().public)
    watcher = watch()
    watcher.until("auth-failed", "no-route")
    refusals, probes = (
        site.bootstrap.logged("Failed publickey"),
        site.bootstrap.logged("Connection from"),
    )
    site.bootstrap.authorize(site.key.public)
    wait_until(lambda: site.bootstrap.logged("Connection from") > probes + 3)
    watcher.until("auth-failed", "no-route")
    assert (site.bootstrap.logged("Failed publickey"), site.bootstrap.logins) == (refusals, 0)

    watcher.live.check_again()

    watcher.until("ok", "ok")


def test_a_vpn_coming_up_is_noticed_at_once(site, watch):
    site.cluster(masters=1, public=None)
    watcher = watch(NEVER)
    watcher.until("timeout", "no-route")

    site.lab.connect_vpn()

    wait_until(lambda: all(state.works for state in watcher.seen.states.values()))


def test_waking_from_sleep_is_noticed_at_once(site, watch):
    site.cluster(masters=1)
    slept = [timedelta()]
    environment = replace(site.environment(), now=lambda: datetime.now(UTC) + slept[0])
    watcher = watch(NEVER, environment=environment)
    watcher.until("ok", "ok")
    site.masters[0].stop_sshd()

    def sleep_until_noticed():
        slept[0] += timedelta(hours=1)
        return watcher.seen.states["master-0"] == "refused"

    wait_until(sleep_until_noticed)


def test_the_bootstrap_host_is_left_alone_once_the_installer_removes_it(site, watch):
    site.cluster(masters=1)
    watcher = watch()
    watcher.until("ok", "ok")

    site.files.log("info", "Destroying the bootstrap resources...")

    assert watcher.until("removed", "timeout").snapshot.progress.phase == "operators"


def test_a_new_jump_host_takes_effect_without_a_restart(site, watch):
    site.cluster(masters=1, public=None)
    site.bastion()
    watcher = watch()
    watcher.until("timeout", "no-route")

    watcher.live.case.settings.set_route("core@203.0.113.5")
    watcher.live.check_again()

    watcher.until("ok", "ok", "ok")
    assert site.diagnose().routes["master-0"] == ["203.0.113.5"]


def test_closing_leaves_no_thread_or_socket(site, watch):
    site.cluster(masters=2).masters[1].drop_packets()
    threads, files = set(threading.enumerate()), psutil.Process().num_fds()
    watcher = watch()
    watcher.until("ok", "ok", "timeout")

    watcher.live.stop()
    watcher.live.case.close()

    wait_until(lambda: set(threading.enumerate()) <= threads, threading.enumerate)
    assert psutil.Process().num_fds() <= files
