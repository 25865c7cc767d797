"""Logs on their way from files and hosts to findings."""

import json
from datetime import UTC, datetime

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.logview.opening import open_log
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named
from tests.support.cluster_files import REGISTRY_TOKEN, ClusterFiles
from tests.support.program import bootmedic, diagnose
from tests.support.seen import Seen
from tests.support.waiting import wait_until

REFUSED = (
    "Error: initializing source docker://registry.example.com/release:4.18: unable to retrieve "
    "auth token: invalid username/password: unauthorized"
)
INVALID = (
    'failed to fetch Master Machines: failed to load asset "Install Config": invalid '
    '"install-config.yaml" file: baseDomain: Invalid value: "": name is required'
)
BRISK = PollIntervals(environment=0.1, service=0.3)


def areas(report):
    return [finding["area"] for finding in report["findings"] if finding["severity"] == "cause"]


def test_piped_text_is_diagnosed_and_thin_text_names_what_to_fetch():
    cause, thin = (
        bootmedic("diagnose", "-", "--json", stdin=text.encode()) for text in (REFUSED, "Starting.")
    )

    assert (cause.returncode, areas(json.loads(cause.out))) == (1, ["pull-secret"])
    assert (thin.returncode, json.loads(thin.out)["findings"][0]["id"]) == (0, "no-cause-found")


def test_only_the_latest_attempt_counts(home):
    files = ClusterFiles(home / "demo", "")
    files.log("debug", "OpenShift Installer 4.18.5")
    files.log("fatal", INVALID)
    assert areas(diagnose(files.path, "--offline")) == ["install-config"]

    files.log("debug", "OpenShift Installer 4.18.5")
    files.log("info", "Consuming Install Config from target directory")
    assert areas(diagnose(files.path, "--offline")) == []


def test_an_error_after_the_last_milestone_has_not_cleared():
    lines = (
        "INFO Creating infrastructure resources...\n"
        "ERROR * provider.openstack: cloud dev does not exist in clouds.yaml\n"
    )
    later = (
        "INFO Waiting up to 20m0s for the Kubernetes API at https://api.demo.example.com:6443..."
    )

    failed, went_on = (
        areas(json.loads(bootmedic("diagnose", "-", "--json", stdin=text.encode()).out))
        for text in (lines, lines + later)
    )

    assert (failed, went_on) == (["cloud-credentials"], [])


def test_a_users_rule_is_found_in_the_data_folder(home):
    (home / "bootmedic-data/rules").mkdir(parents=True)
    rule = 'id = "ours"\ntitle = "T"\nnext_step = "N"\npatterns = ["our error"]'
    (home / "bootmedic-data/rules/ours.toml").write_text(
        f'version = 1\narea = "proxy"\n[[rule]]\n{rule}'
    )
    (home / "a.log").write_text("our error\n")

    assert areas(diagnose(home / "a.log")) == ["proxy"]


def test_a_log_that_appears_while_watching_offline_raises_its_cause_redacted(home):
    files = ClusterFiles(home / "demo", "")
    case = open_case(str(files.path), Options(offline=True), Environment.real())
    assert Seen(case.check(CancelToken())).causes == []

    with CancelToken().scope() as cancel:
        spawn(lambda: case.watch(cancel, BRISK), "watch")
        (files.path / "bootkube.log").write_bytes(f"quiet\n{REFUSED} {REGISTRY_TOKEN}\n".encode())
        wait_until(lambda: Seen(case.diagnosis()).causes)

    (line,) = case.diagnosis().findings[0].evidence
    assert line.line == 2 and line.text.endswith("[redacted]")
    assert open_log(case, line.log, CancelToken()).read_at(0, 6) == b"quiet\n"


def test_a_running_install_raises_a_cause_from_the_bootstrap_host_with_no_new_login():
    cluster = PracticeCluster(scenario_named("healthy"))
    case = open_case(str(cluster.path), Options(), cluster.environment)
    with CancelToken().scope() as cancel:
        assert Seen(case.check(cancel)).causes == []
        logins = case.history.made
        spawn(lambda: case.watch(cancel, BRISK), "watch")

        cluster.world.bootstrap.log("bootkube", REFUSED, datetime.now(UTC))
        wait_until(lambda: Seen(case.diagnosis()).causes)

    assert case.diagnosis().findings[0].hosts == ("bootstrap",)
    assert case.history.made == logins
    case.close()
    cluster.close()


def test_with_ssh_dead_the_gateways_journal_names_the_cause(site):
    site.cluster(masters=0).bootstrap.stop_sshd()
    files = site.files
    site.bootstrap.start_gateway([("release-image", REFUSED)], files.journal_pair, files.root_ca)

    first = site.diagnose().diagnosis.findings[0]

    assert (first.area, first.severity) == ("pull-secret", "cause")
