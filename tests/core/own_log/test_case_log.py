"""What an open case logs, and what of that goes into its bundle."""

import gzip
import logging
import tarfile
from contextlib import closing

import pytest

from bootmedic.cli.main import INTERNAL_ERROR, main
from bootmedic.core.bundle import layout
from bootmedic.core.bundle.archive import StillLeaks
from bootmedic.core.case.runner import CaseRunner
from bootmedic.core.collectors import files as files_collector
from bootmedic.core.collectors import logs
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.diagnosis import diagnose as rules
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Request
from bootmedic.core.model.fix import FixRequest
from bootmedic.core.model.observation import Attempt, RouteKind
from bootmedic.core.own_log.handler import keeping_log, lines_of_case
from bootmedic.core.own_log.scope import case_scope
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.routing.attempt_log import log_attempts
from bootmedic.core.storage.store import Store
from tests.core.case.test_scheduler import BRISK
from tests.core.fixes.practice import PracticeSite
from tests.support.cluster_files import KUBEADMIN_PASSWORD, ClusterFiles
from tests.support.collecting import replace_collect
from tests.support.program import bootmedic, diagnose
from tests.support.waiting import wait_until

LOG = logging.getLogger("bootmedic.test")


@pytest.fixture
def log(tmp_path):
    with keeping_log(tmp_path / "data", "test"):
        yield lambda case: lines_of_case(case.case_id).decode()


@pytest.fixture
def install(home):
    made = ClusterFiles(home / "install", SshKeyPair.generate("me@example.com").public)
    made.machine("bootstrap", "203.0.113.10", "192.0.2.10")
    return made.path


def users_log():
    return "".join(p.read_text(encoding="utf-8") for p in Store.of_user().folder.glob("logs/*"))


def members(path):
    with tarfile.open(path) as archive:
        held = {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}
    return {n: (gzip.decompress(d) if n.endswith(".gz") else d).decode() for n, d in held.items()}


def exported(case, target, **request):
    with closing(Draft(case, Request(hosts=(), **request))) as draft:
        draft.collect(CancelToken())
        draft.write(target, (), CancelToken())
    return members(target)


@pytest.mark.slow
def test_two_cases_at_once_each_get_their_own_story(log, tmp_path, monkeypatch):
    monkeypatch.setattr("bootmedic.core.practice.changes._REBOOT_SECONDS", 0)
    with PracticeSite("healthy") as first, PracticeSite("sshd-replaced") as second:
        well, ill = first.open(), second.open(timeout=2)
        for check in [spawn(lambda c=c: c.check(CancelToken()), "test") for c in (well, ill)]:
            check.result()
        of_ill = log(ill)
        request = FixRequest("reboot-host", "bootstrap")
        ill.fixes.apply(request, ill.fixes.plan(request), lambda _: None, CancelToken())
        of_well = exported(well, tmp_path / "out.tar.gz", attach_log=True)[layout.LOG]

        for told in ("Python 3", "Opened demo", "Planned: ", "Checking the", "Checked the cloud"):
            assert told in of_well and told in of_ill
        assert of_well.count("Opened ") == 1
        assert "Logged in to master-0" in of_well and "Logged in" not in of_ill
        assert "direct: reset" in of_ill and "direct: reset" not in of_well
        assert "reboot-host" in log(ill) and ": verified" in log(ill) and "Fix" not in of_well
        assert "Wrote a bundle" in log(well) and "bundle" not in log(ill)


@pytest.mark.slow
def test_neither_the_watch_nor_a_broken_rule_floods_it(log, monkeypatch, crashes):
    def broken(snapshot):
        raise ValueError(f"at {snapshot.taken_at}")

    monkeypatch.setattr(rules, "RULES", (broken, *rules.RULES))
    with PracticeSite("healthy") as site:
        case, seen = site.open(), []
        runner = CaseRunner(case, seen.append, pytest.fail, BRISK)
        runner.begin()
        wait_until(lambda: len(seen) > 20 and seen[-1].snapshot.inspections, 60)
        runner.stop()
        text = log(case)
    monkeypatch.undo()

    assert 4 <= text.count("Could not check the rule broken") <= len(seen).bit_length() + 2
    assert text.count("Checking the install directory") <= 9
    assert text.count("Tried master-0") <= 6
    crashes.clear()


def test_an_obfuscated_bundle_gives_aliases_to_what_only_the_log_names(log, tmp_path):
    with PracticeSite("healthy") as site:
        case = site.open()
        case.check(CancelToken())
        with case_scope(case.case_id):
            old = Attempt("fernwall", 22, RouteKind.CHOSEN, user="ottoline")
            log_attempts("quillgate", (), [old])
            LOG.info("The profile marrowdev is refused by https://iam.tarnbrook.example/v3")
        held = exported(case, tmp_path / "out.tar.gz", attach_log=True, obfuscate=True)

    assert "Tried master-0 at core@" in held[layout.LOG]
    everything = "\n".join(held.values())
    for real in ("fernwall", "ottoline", "quillgate", "marrowdev", "tarnbrook", "203.0.113.10"):
        assert real not in everything
    assert case.case_id not in everything


def test_the_final_scan_covers_the_attached_log(log, tmp_path):
    with PracticeSite("healthy") as site:
        case = site.open()
        with case_scope(case.case_id):
            LOG.info("saw Tardy-48jj-Qe7")
        with closing(Draft(case, Request(hosts=(), attach_log=True))) as draft:
            draft.collect(CancelToken())
            case.redactor.learn(["Tardy-48jj-Qe7"])
            with pytest.raises(StillLeaks, match=layout.LOG):
                draft.write(tmp_path / "out.tar.gz", (), CancelToken())


def test_an_earlier_runs_failure_is_attached_only_on_request(
    install, tmp_path, monkeypatch, capsys, crashes
):
    def broken(*_):
        raise ValueError(f"x509: certificate has expired near {KUBEADMIN_PASSWORD}")

    replace_collect(monkeypatch, logs.COLLECTOR, broken)
    assert main(["diagnose", "--offline", "--json", str(install)]) == INTERNAL_ERROR
    crashes.clear()
    other = ClusterFiles(tmp_path / "other", SshKeyPair.generate("me@example.com").public)
    (other.path / "metadata.json").write_text('{"infraID": "another-b4n8c"}')
    bootmedic("diagnose", "--offline", other.path)
    plain, attached = tmp_path / "plain.tar.gz", tmp_path / "attached.tar.gz"

    bootmedic("bundle", install, "--offline", "-o", plain)
    bootmedic("bundle", install, "--offline", "-o", attached, "--attach-log")

    lines = members(attached)[layout.LOG]
    for text in (capsys.readouterr().out, users_log(), lines):
        assert "ValueError: x509: certificate has expired near [redacted]" in text
        assert KUBEADMIN_PASSWORD not in text
    assert (lines.count("Opened "), users_log().count("Opened ")) == (3, 4)
    assert layout.LOG not in members(plain)
    assert diagnose(attached)["findings"] == diagnose(plain)["findings"]


def test_an_error_before_the_secrets_are_learnt_keeps_its_message(install, monkeypatch, capsys):
    def broken(*_):
        raise ValueError(f"choked on {KUBEADMIN_PASSWORD}")

    monkeypatch.setattr(files_collector, "read_install_directory", broken)

    assert main(["diagnose", "--offline", str(install)]) == INTERNAL_ERROR

    for text in (capsys.readouterr().err, users_log()):
        assert "ValueError: choked on [redacted]" in text and KUBEADMIN_PASSWORD not in text


def test_debug_goes_to_standard_error_and_leaves_the_output_alone(install):
    done = bootmedic("--debug", "diagnose", install, "--offline", "--json")

    assert done.out.startswith("{") and "Checked the logs" in done.err


@pytest.mark.parametrize("path", ["me:Mis7yped-pw@example.com:/x", "./me:Mis7yped-pw@example.com"])
def test_a_password_typed_into_the_path_is_not_logged(path):
    assert bootmedic("diagnose", "--offline", path).returncode == 2

    assert "example.com" in users_log() and "Mis7yped" not in users_log()
