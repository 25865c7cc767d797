"""The shell behind a terminal, and the record of logins, against real OpenSSH."""

import json

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.shells.shell import Shell, Stage
from bootmedic.core.storage.recording import Recording
from tests.support.collecting import probe
from tests.support.waiting import wait_until


class Screen:
    def __init__(self, case, host, **options):
        self.output, self.state = b"", None
        self.shell = Shell(case, host, self._take, lambda s: setattr(self, "state", s), **options)
        self.shell.connect()

    def _take(self, data):
        self.output += data

    def run(self, line, expected):
        self.shell.send(line + b"\n")
        wait_until(lambda: expected in self.output, lambda: (self.state, self.output[-500:]))

    def becomes(self, stage):
        wait_until(lambda: self.state and self.state.stage is stage, lambda: self.state)
        return self.state


def test_every_login_is_recorded_with_its_route_key_and_reason(site):
    site.cluster(masters=1)
    case = site.open()
    case.check(CancelToken())
    Screen(case, "master-0").run(b"echo $((6*7))", b"42")

    logins = site.open().history.read()

    assert len(logins) == site.bootstrap.logins + site.masters[0].logins == 3
    newest = logins[0]
    assert (newest.host, newest.route, newest.purpose) == ("master-0", ("bootstrap",), "terminal")
    assert newest.key in site.masters[0].log.read_text()
    assert logins[1].purpose == "diagnosis"


def test_a_terminal_outlasts_an_outage_that_the_indicators_notice(site):
    site.cluster(masters=1)
    case = site.open()
    screen = Screen(case, "master-0")
    screen.run(b"kept=4$((1+1)); echo set-$kept", b"set-42")

    site.bootstrap.drop_packets()
    probe(case, "master-0")
    assert case.diagnosis().snapshot.rows["master-0"][1].state == "no-route"
    site.bootstrap.filter()

    screen.run(b"echo still-$kept", b"still-42")


def test_a_hop_that_falls_silent_is_named(site, monkeypatch):
    monkeypatch.setattr("bootmedic.core.ssh.session.KeepAlive.__init__.__defaults__", (1.5,))
    site.cluster(masters=1)
    screen = Screen(site.open(), "master-0")
    screen.becomes(Stage.OPEN)

    site.masters[0].drop_packets()

    assert screen.becomes(Stage.LOST).detail == "The connection to master-0 was lost."


def test_the_key_is_forwarded_only_on_request(site):
    site.cluster(masters=1)
    case = site.open()
    hop = b"ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 192.0.2.20 hostname"

    Screen(case, "bootstrap").run(hop, b"Permission denied")
    Screen(case, "bootstrap", forward_keys=True).run(hop, b"master-0")


def test_a_recording_holds_output_only(site):
    site.cluster(masters=0)
    screen, file = Screen(site.open(), "bootstrap"), site.home / "out.cast"
    screen.shell.recording = Recording(file, "bootstrap", (80, 24))
    screen.shell.resize(100, 30)
    screen.run(b"stty size; read -sp $((6*7))$'\\xc3\\xa9' word; echo got-${#word}", "42é".encode())
    screen.run(b"sesame", b"got-6")
    screen.shell.close()

    header, *events = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    assert (header["version"], header["width"]) == (2, 80)
    assert {kind for _, kind, _ in events} == {"o", "r"}
    shown = "".join(text for _, kind, text in events if kind == "o")
    assert "30 100" in shown and "42é" in shown and "sesame" not in shown
    assert file.stat().st_mode & 0o077 == 0
