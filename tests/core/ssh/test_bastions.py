"""Bastions that want more than a key, against real OpenSSH and PAM."""

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.history import Purpose
from bootmedic.core.practice.pki import SshKeyPair
from tests.lab.host import ONE_TIME_CODES
from tests.support.cluster_files import write_key
from tests.support.typist import Typist
from tests.support.waiting import wait_until

JUMP = "core@203.0.113.5"
PASSWORD = "correct horse é"
BY_PASSWORD = "PasswordAuthentication yes"
BY_PAM = "UsePAM yes\nKbdInteractiveAuthentication yes"


def behind_bastion(site, options, *, knows_our_key=False):
    site.cluster(masters=1, public=None)
    keys = None if knows_our_key else [SshKeyPair.generate().public]
    bastion = site.bastion(options=options, keys=keys)
    bastion.set_password(PASSWORD)
    return bastion


def reconnect_after_a_drop(case, bastion):
    link = case.connections.jump("203.0.113.5", Purpose.JUMP, CancelToken())
    bastion.start_sshd()
    wait_until(lambda: not link.alive)
    case.connect(case.host("master-0"), Purpose.TERMINAL, CancelToken()).close()


@pytest.mark.parametrize("options", [BY_PASSWORD, BY_PAM])
def test_a_password_is_asked_for_once_and_never_stored(site, options):
    bastion = behind_bastion(site, options)
    bastion.ask_through_pam(password=True, code=False)
    user = Typist("wrong", PASSWORD)
    case = site.open(jump=JUMP, prompter=user)

    assert {reach.state for reach in case.check(CancelToken()).snapshot.reaches} == {"ok"}
    reconnect_after_a_drop(case, bastion)

    assert user.labels == ["Password", "Password"]
    assert "refused" in user.questions[1].explanation
    assert bastion.logins == 2
    assert case.history.read()[-1].proof == "password or code"
    stored = (path for path in site.home.rglob("*") if path.is_file())
    assert not any(b"correct horse" in path.read_bytes() for path in stored)


def test_a_one_time_code_is_asked_for_every_time_but_the_password_is_not(site):
    methods = "AuthenticationMethods publickey,keyboard-interactive"
    bastion = behind_bastion(site, f"{BY_PAM}\n{methods}", knows_our_key=True)
    bastion.ask_through_pam(password=True, code=True)
    user = Typist(PASSWORD, *ONE_TIME_CODES)
    case = site.open(jump=JUMP, prompter=user)

    case.check(CancelToken())
    reconnect_after_a_drop(case, bastion)

    assert [label[:8] for label in user.labels] == ["Password", "One-time", "One-time"]
    first = case.history.read()[-1]
    assert first.key and first.methods == ("publickey", "keyboard-interactive")


def test_a_password_may_come_before_the_key(site):
    options = f"{BY_PASSWORD}\nAuthenticationMethods password,publickey"
    behind_bastion(site, options, knows_our_key=True)

    assert site.diagnose(jump=JUMP, prompter=Typist(PASSWORD)).states["master-0"] == "ok"


def test_many_keys_do_not_use_up_the_tries_for_the_password(site):
    behind_bastion(site, BY_PASSWORD)
    for n in range(8):
        write_key(site.home / f".ssh/id_{n}", SshKeyPair.generate())
    user = Typist(PASSWORD)

    assert site.diagnose(jump=JUMP, prompter=user).states["master-0"] == "ok"
    assert len(user.questions) == 1


@pytest.mark.parametrize("options", [BY_PASSWORD, BY_PAM])
@pytest.mark.parametrize("user", [None, Typist], ids=["no terminal", "declined"])
def test_without_an_answer_the_finding_says_what_is_wanted(site, options, user):
    behind_bastion(site, options).ask_through_pam(password=True, code=False)
    user = user and user()

    seen = site.diagnose(jump=JUMP, prompter=user)

    assert seen.states["203.0.113.5"] == "auth-failed"
    assert "the host also takes" in seen.finding("login-refused").explanation
    assert not user or len(user.questions) == 1


def test_a_node_that_asks_for_a_password_gets_none(site):
    site.cluster(masters=0, bootstrap_options=BY_PASSWORD).bootstrap.authorize()
    user = Typist(PASSWORD)

    assert site.diagnose(prompter=user).states["bootstrap"] == "auth-failed"
    assert user.questions == []
