"""Of a note, only what a program wrote is kept."""

import pytest

from bootmedic.core.sources.logs.notes import log_lines

SESSION = """\
[core@bootstrap ~]$ oc get nodes
NAME       STATUS     ROLES
master-0   NotReady   master
$ systemctl status kubelet
● kubelet.service - Kubernetes Kubelet
     Loaded: loaded (/etc/systemd/system/kubelet.service; enabled)
     Active: failed (Result: exit-code)

Jan 02 03:04:05 bootstrap crio[1]: up
ssh: connect to host 192.0.2.5 port 22: Connection refused
Unable to connect to the server: dial tcp 192.0.2.5:6443: i/o timeout
level=error msg="a mail program has broken this line of the log, which
goes on
here"
ERROR Bootstrap failed to complete
time="2025-01-02T03:04:05Z" level=info msg="we are waiting for the level=2 hosts"
"""


def sifted(text):
    calls = []
    kept = b"".join(log_lines(iter([text.encode()]), lambda: calls.append(1)))
    return kept.decode(), len(calls)


def test_a_terminal_session_stays_whole_and_is_not_reported():
    assert sifted(SESSION) == (SESSION, 0)


@pytest.mark.parametrize(
    "prose",
    [
        "walrus",
        "  the login is walrus",
        "password: walrus",
        "# ask walrus about it",
        "The box of walrus gives connection refused",
        "Failed to log in as my user: walrus",
    ],
)
def test_prose_leaves_an_empty_line_and_is_reported_once(prose):
    assert sifted(f"{prose}\n{SESSION}{prose}") == (f"\n{SESSION}\n", 1)


@pytest.mark.parametrize(
    "pasted", ["Error: pull failed: unauthorized", 'level=error msg="no route to host"']
)
def test_words_before_a_pasted_line_go(pasted):
    assert sifted(f"As walrus it says: {pasted}\n") == (f"{pasted}\n", 1)
