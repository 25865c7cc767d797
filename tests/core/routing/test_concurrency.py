"""Waiting costs no thread, and logins queue fairly, against real OpenSSH."""

import threading
from concurrent.futures import wait

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.history import Purpose
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.routing import login_pool
from tests.support.waiting import wait_until


def state_of(case, name):
    return case.snapshot().rows[name][1].state


@pytest.fixture
def one_slot(monkeypatch):
    monkeypatch.setattr(login_pool, "_MOST", 1)


def workers(site, **options):
    """Two hosts that no route needs as a jump: the four masters come first for that."""
    site.describe()
    for n in range(4):
        site.files.machine(f"master-{n}", f"203.0.113.{30 + n}")
    return [site.node(f"worker-{n}", f"203.0.113.{40 + n}", **options) for n in range(2)]


def occupy_the_slot(case):
    """Return the event that ends a visit to worker-0, and that visit."""
    entered, leave = threading.Event(), threading.Event()

    def stay(link):
        entered.set()
        leave.wait(60)

    visit = case.connections.start_visit("worker-0", stay, CancelToken())
    assert entered.wait(60)
    return leave, visit


def connections_to(site, address):
    return len(site.lab.laptop.sh(f"ss -Htn state established dst {address}").splitlines())


def test_a_hundred_silent_hosts_behind_a_jump_cost_a_handful_of_threads(site):
    site.cluster(masters=0)
    site.host("crowd", *(f"192.0.2.{n}" for n in range(100, 200))).drop_packets()
    names = [f"worker-{n}" for n in range(100, 200)]
    for name in names:
        site.files.machine(name, f"192.0.2.{name[-3:]}")
    case, before, seen = site.open(), set(threading.enumerate()), set()

    visits = [case.connections.start_visit(name, print, CancelToken()) for name in names]
    while wait(visits, 0.02).not_done:
        seen |= set(threading.enumerate()) - before
    case.close()

    assert {state_of(case, name) for name in names} == {"timeout"}
    assert 0 < len(seen) < 15
    wait_until(lambda: not any(thread.is_alive() for thread in seen))


@pytest.mark.parametrize("who_hangs_up", ["the host", "we"])
def test_a_host_is_not_blamed_for_its_wait_in_the_queue(site, one_slot, monkeypatch, who_hangs_up):
    if who_hangs_up == "we":
        monkeypatch.setattr(login_pool, "_LONGEST_IDLE", 3)
    _, queued = workers(site, options="LoginGraceTime 3" if who_hangs_up == "the host" else "")
    case = site.open()
    leave, _ = occupy_the_slot(case)
    visit = case.connections.start_visit("worker-1", lambda link: link.host, CancelToken())
    wait_until(lambda: connections_to(site, "203.0.113.41"))
    wait_until(lambda: not connections_to(site, "203.0.113.41"))

    leave.set()

    assert (visit.result(), state_of(case, "worker-1"), queued.logins) == ("worker-1", "ok", 1)


def test_a_visit_can_be_cancelled_only_until_its_login_begins(site, one_slot):
    hosts = workers(site)
    case = site.open()
    leave, begun = occupy_the_slot(case)
    queued = case.connections.start_visit("worker-1", print, CancelToken())
    wait_until(lambda: connections_to(site, "203.0.113.41"))

    assert (begun.cancel(), queued.cancel()) == (False, True)

    wait_until(lambda: not connections_to(site, "203.0.113.41"))
    leave.set()
    begun.result()
    assert [host.logins for host in hosts] == [1, 0]


def test_a_terminal_does_not_queue_behind_a_check(site, one_slot):
    workers(site)
    case = site.open()
    leave, visit = occupy_the_slot(case)

    case.connect(case.host("worker-1"), Purpose.TERMINAL, CancelToken()).close()

    assert not visit.done()
    leave.set()


def test_an_open_password_prompt_does_not_hold_up_other_logins(site, one_slot):
    workers(site)
    site.bastion(options="PasswordAuthentication yes", keys=[SshKeyPair.generate().public])
    site.ssh_config("Host 203.0.113.41\n ProxyJump core@203.0.113.5\n")
    asked = threading.Event()

    def never_types(question, cancel):
        if question.fields:
            asked.set()
            cancel.sleep(100)
        return []

    connections = site.open(prompter=never_types).connections
    visits = [connections.start_visit(n, print, CancelToken()) for n in ("203.0.113.5", "worker-1")]
    assert asked.wait(60)

    other = connections.start_visit("worker-0", lambda link: link.host, CancelToken())

    assert other.result(60) == "worker-0"
    assert not any(visit.done() for visit in visits)


def test_a_jump_that_cannot_be_written_to_holds_up_no_other_host(site):
    site.cluster(masters=1).node("worker-0", "203.0.113.40")
    case = site.open(timeout=30)
    transport = case.connections.jump("bootstrap", Purpose.JUMP, CancelToken()).transport
    transport.clear_to_send.clear()  # as during a key exchange
    behind = case.connections.start_probe("master-0", CancelToken())
    wait_until(transport.pending_forwards)

    case.connections.start_probe("worker-0", CancelToken()).result(10)

    assert (state_of(case, "worker-0"), behind.done()) == ("open", False)
    transport.clear_to_send.set()
    behind.result()
    assert state_of(case, "master-0") == "open"
