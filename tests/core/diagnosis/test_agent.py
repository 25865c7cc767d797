"""What is made of an agent-based install, from its API's answer or from its logs alone."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from bootmedic.core.case.analysis import snapshot_of
from bootmedic.core.collectors.agent_report import with_known_messages
from bootmedic.core.collectors.facts import Facts
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.agent.checks import agent_checks
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.model.agent import AgentReport, ApiState
from bootmedic.core.model.observation import HostReachability, State
from bootmedic.core.signatures.rulebook import Rulebook, load_rulebook
from bootmedic.core.sources.agent_answer import read_clusters
from bootmedic.core.sources.hosts.registered import with_registered
from bootmedic.core.sources.locate import locate
from tests.support import agent_api as api
from tests.support import install_dirs as d
from tests.support.agent_installs import THREE, TIMED_OUT, entry, install, seen
from tests.support.cases import at
from tests.support.seen import Seen

MISSING = "agent-host-not-registered"
NO_API_INT = (
    "network",
    "api-int-domain-name-resolved-correctly",
    "failure",
    "Couldn't resolve domain name api-int.demo.example.com on the host. To continue installation, "
    "create the necessary DNS entries to resolve this domain name to your cluster's API IP address",
)
SMALL = (
    "hardware",
    "has-memory-for-role",
    "failure",
    "Require at least 16.00 GiB RAM for role master, found only 8.00 GiB",
)
NO_NTP = ("network", "ntp-synced", "failure", "Host couldn't synchronize with any NTP server")
TOO_FEW = (
    "hosts-data",
    "sufficient-masters-count",
    "failure",
    "The cluster must have exactly 3 dedicated control plane nodes. Add or remove hosts.",
)
ALL = ("master-0", "master-1", "master-2")


def warned(name, validation):
    return f"warning Host {name} validation: {validation[3]}"


def journal(program, message, last=40):
    return "".join(at(minute, program, message, "master-0") for minute in range(6, last + 1))


def tally(ready, expected=3, **options):
    line = f"Hosts known and ready for cluster installation ({ready}/{expected})"
    return {"journal.log": journal("start-cluster-installation.sh", line, **options)}


def awaited(name, number, **options):
    line = f"No agent found matching config at /etc/assisted/hostconfig/{name} ({api.mac(number)})"
    return journal("apply-host-config", f'level=info msg="{line}"', **options)


@pytest.fixture
def judged(tmp_path):
    """Diagnoses files, with a cluster as the API lists it or with the report of a failure."""

    def judge(files, listed=None, minute=20, log_line=None):
        d.write(tmp_path, files)
        now, cancel = d.START + timedelta(minutes=minute), CancelToken()
        snapshot = snapshot_of(locate(str(tmp_path), cancel), None, lambda: now, cancel)
        if isinstance(listed, dict):
            line = snapshot.progress.roll_call.last_line if log_line is None else log_line
            asked = AgentReport("rendezvous", log_line=line, answered_at=api.NOW)
            listed = read_clusters(asked, json.dumps([listed]).encode(), snapshot.cluster)
        if listed:
            config = snapshot.agent_config
            hosts = with_registered(snapshot.cluster, config, snapshot.hosts, listed.hosts)
            reaches = tuple(HostReachability(host.name, State.UNCHECKED) for host in hosts)
            snapshot = replace(snapshot, agent=listed, hosts=hosts, reaches=reaches)
        facts = Facts().with_record(Rulebook, None, load_rulebook())
        return Seen(diagnose(with_known_messages(snapshot, facts)))

    return judge


def troubles(result):
    findings = result.diagnosis.findings
    return [f.id for f in findings if f.concerns == "install" and f.severity != "note"]


def checks(result):
    return {(c.id, c.host): c for c in agent_checks(result.snapshot)}


def hosts(*numbers, **changes):
    return [api.host(number, **changes) for number in numbers]


NAMELESS = [entry(n, None) for n in range(3)]
TWO = seen("master-0", "master-1")
EVENTS = [f"info Host master-{n}: Successfully registered" for n in (0, 1)]
IDS = [f"info Host {api.host(n)['id']}: Successfully registered" for n in (0, 1)]
ABSENT = {
    "by the API": (install(TIMED_OUT), api.cluster(hosts(0, 1), TOO_FEW), "master-2 has not"),
    "by its MAC": (
        install(TIMED_OUT, hosts=NAMELESS),
        api.cluster(hosts(0, 2)),
        f"The host with MAC {api.mac(1)} has not",
    ),
    "by number": (install(TIMED_OUT, hosts=[]), api.cluster(hosts(0, 1)), "1 of the 3 hosts has"),
    "two of them": (install(TIMED_OUT), api.cluster(hosts(0)), "master-1 and master-2 have not"),
    "some unlisted": (
        install(TIMED_OUT, workers=2),
        api.cluster(hosts(0, 1)),
        "master-2 and 2 other hosts have not",
    ),
    "one without an inventory may be either": (
        install(TIMED_OUT),
        api.cluster(
            [api.host(0), api.host(1, inventory="", status="discovering", registered_at=api.ago(1))]
        ),
        "1 of the 3 hosts has not",
    ),
    "while the installer still waits": (install(), api.cluster(hosts(0, 1)), "master-2 has not"),
    "a worker, though the cluster is ready": (
        install(
            *seen(*ALL),
            "info Cluster is ready for install",
            TIMED_OUT,
            hosts=[*THREE, entry(3, "worker-a", "worker")],
            workers=1,
        ),
        None,
        "worker-a has not",
    ),
    "by the debug lines": (install(*IDS, *TWO, TIMED_OUT), None, "master-2 has not"),
    "by events and the count": (install(*EVENTS, TIMED_OUT) | tally(2), None, "master-2 has not"),
    "by the count, after half an hour": (install(*TWO) | tally(2), None, "master-2 has not"),
    "the log is behind the count": (
        install(*seen("master-0"), TIMED_OUT) | tally(2),
        None,
        "1 of the 3 hosts has not",
    ),
    "names that no file has": (
        install(*seen("dhcp-7", "dhcp-8"), TIMED_OUT, hosts=NAMELESS),
        None,
        "1 of the 3 hosts has not",
    ),
    "by the journal alone": (
        {"journal.log": awaited("master-1", 1, last=9) + awaited("master-2", 2)},
        None,
        "master-2 has not",
    ),
}


@pytest.mark.parametrize(("files", "listed", "title"), ABSENT.values(), ids=ABSENT)
def test_the_host_that_never_registered_is_the_one_cause(judged, files, listed, title):
    result = judged(files, listed, minute=41)
    assert result.causes == [MISSING]
    assert result.finding(MISSING).title.startswith(title)
    assert result.diagnosis.decision.course == "resume"
    assert "destroy" not in repr((result.diagnosis.findings, result.diagnosis.decision))


def test_the_missing_host_is_named_with_its_mac_and_fails_its_check(judged):
    result = judged(install(TIMED_OUT), api.cluster(hosts(0, 1), TOO_FEW))
    finding = result.finding(MISSING)
    assert finding.hosts == ("master-2",)
    assert api.mac(2) in finding.explanation
    assert "192.0.2.20 on port 8090" in finding.next_step
    registered = {h: c.outcome for (name, h), c in checks(result).items() if name == "registered"}
    assert registered == {"rendezvous": "passed", "master-1": "passed", "master-2": "failed"}


NOT_ABSENT = {
    "all are in the log": (install(*seen(*ALL), TIMED_OUT) | tally(2), None),
    "it came after the log ended": (install(*TWO, TIMED_OUT), api.cluster(hosts(0, 1, 2))),
    "the journal has counted all": (install(*TWO, TIMED_OUT) | tally(3), None),
    "the journal has gone on": (
        install(*TWO, TIMED_OUT)
        | {"journal.log": at(50, "start-cluster-installation.sh", "All 3 hosts are ready.")},
        None,
    ),
    "two share a name": (install(*seen("master-0", "localhost"), TIMED_OUT), None),
    "the install began": (
        install(*TWO, "info Cluster installation in progress", TIMED_OUT),
        None,
    ),
    "the log never heard of a host": (install(TIMED_OUT), None),
}


@pytest.mark.parametrize(("files", "listed"), NOT_ABSENT.values(), ids=NOT_ABSENT)
def test_no_host_is_called_missing_without_grounds(judged, files, listed):
    assert MISSING not in judged(files, listed, minute=55).ids


@pytest.mark.parametrize(
    ("logged", "report"),
    [(EVENTS, None), (TWO, AgentReport("rendezvous", ApiState.NOT_LISTENING))],
    ids=["events alone", "the service is gone"],
)
def test_thin_evidence_of_a_missing_host_is_no_cause(judged, logged, report):
    result = judged(install(*logged, TIMED_OUT), report)
    assert not result.causes
    assert result.finding(MISSING).title.startswith("master-2 may not have registered")


@pytest.mark.parametrize(("waits", "severity"), [(True, "cause"), (False, "problem")])
def test_a_mistyped_mac_is_not_a_missing_host(judged, waits, severity):
    files = install(TIMED_OUT) | ({"journal.log": awaited("master-2", 2)} if waits else {})
    listed = api.cluster([*hosts(0, 1), api.host(7, name="dhcp-7")], status="ready")
    finding = judged(files, listed, minute=41).finding(MISSING)
    assert finding.title == "No host has the MAC address that the config gives for master-2"
    assert (finding.area, finding.severity) == ("install-config", severity)


COUNT_UNMET = f"warning Cluster validation: {TOO_FEW[3]}"
NEEDS_THREE = ("operators", "odf-requirements-satisfied", "failure", "ODF needs three hosts.")
HEALTHY = {
    "hosts are booting": (
        install(*TWO, COUNT_UNMET),
        api.cluster(hosts(0, 1, registered_at=api.ago(12)), TOO_FEW, NEEDS_THREE),
    ),
    "hosts are booting, by the logs": (
        install(*TWO, COUNT_UNMET)
        | {
            "journal.log": tally(2, last=19)["journal.log"],
            "a.log": awaited("master-2", 2, last=19),
        },
        None,
    ),
    "the last host is being measured": (
        install(),
        api.cluster([api.host(n, NO_API_INT, registered_at=api.ago(n)) for n in range(3)]),
    ),
    "a validation that holds nothing up": (
        install(warned("master-1", NO_NTP)),
        api.cluster(
            [api.host(n, NO_NTP, status="known", registered_at=api.ago(5)) for n in range(3)],
            status="ready",
        ),
    ),
    "installing": (
        install(warned("master-1", NO_API_INT)),
        api.cluster(
            [
                api.host(n, NO_NTP, status="installing-in-progress", stage="Rebooting")
                for n in (0, 1, 2)
            ],
            status="installing",
        ),
    ),
    "the service is starting": (install(), AgentReport("rendezvous", ApiState.NOT_LISTENING)),
    "the rendezvous host has rebooted": (
        install("info Cluster installation in progress"),
        AgentReport("rendezvous", ApiState.NOT_LISTENING),
    ),
}


@pytest.mark.parametrize(("files", "listed"), HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_install_stays_quiet(judged, files, listed):
    result = judged(files, listed)
    assert troubles(result) == []
    assert [key for key, check in checks(result).items() if check.outcome == "failed"] == []


def test_each_validation_is_one_finding_with_all_its_hosts(judged):
    logged = [warned("master-1", NO_API_INT), warned("master-2", SMALL), TIMED_OUT]
    listed = [api.host(0), api.host(1, NO_API_INT), api.host(2, NO_API_INT, SMALL)]
    result = judged(install(*logged), api.cluster(listed))
    assert sorted(result.causes) == ["agent-dns-validation-failed", "host-too-little-memory"]
    assert len(set(result.ids)) == len(result.ids)
    dns = result.finding("agent-dns-validation-failed")
    assert (dns.area, dns.hosts) == ("dns", ("master-1", "master-2"))
    assert dns.title == "master-1 cannot resolve api-int.demo.example.com"
    assert {line.log for line in dns.evidence} == {None, d.LOG}
    outcomes = {h: c.outcome for (name, h), c in checks(result).items() if name == "validations"}
    assert outcomes == {"rendezvous": "passed", "master-1": "failed", "master-2": "failed"}
    assert "found only 8.00 GiB" in checks(result)["validations", "master-2"].output


@pytest.mark.parametrize(
    ("category", "name", "area"),
    [
        ("network", "some-domain-check", "dns"),
        ("network", "links-are-up", "network-path"),
        ("operators", "kmm-requirements-satisfied", "host-resources"),
    ],
)
def test_a_validation_that_no_rule_knows_is_named_by_its_id(judged, category, name, area):
    new = (category, name, "failure", "Something new is amiss")
    listed = api.cluster([api.host(0), api.host(1, new), api.host(2, new)])
    result = judged(install(warned("master-1", new), TIMED_OUT), listed)
    assert result.causes == [f"agent-validation-{name}"]
    finding = result.finding(result.causes[0])
    assert (finding.area, finding.hosts) == (area, ("master-1", "master-2"))
    assert "agent-host-validation-failed" not in result.ids


def test_a_validation_of_the_cluster_names_no_host(judged):
    message = "api vips <192.0.2.5> is already in use in cidr 192.0.2.0/24"
    listed = api.cluster(hosts(0, 1, 2), ("network", "api-vips-valid", "failure", message))
    result = judged(install(f"warning Cluster validation: {message}", TIMED_OUT), listed)
    assert result.causes == ["api-vip-in-use"]
    assert result.finding("api-vip-in-use").hosts == ()
    assert checks(result)["cluster-validations", "rendezvous"].outcome == "failed"


@pytest.mark.parametrize("status", ["pending", "error", "disabled"])
def test_only_a_failure_is_a_fault(judged, status):
    undecided = (*SMALL[:2], status, SMALL[3])
    result = judged(install(TIMED_OUT), api.cluster([*hosts(0, 1), api.host(2, undecided)]))
    assert not result.causes


def test_a_validation_that_passes_now_retires_its_lines_on_that_host(judged):
    files = install(*(warned(name, NO_API_INT) for name in ALL), TIMED_OUT)
    assert judged(files).finding("agent-dns-validation-failed").hosts == ALL
    result = judged(files, api.cluster([*hosts(0, 1), api.host(2, NO_API_INT)]))
    finding = result.finding("agent-dns-validation-failed")
    assert finding.hosts == ("master-2",)
    assert all("master-2" in line.text for line in finding.evidence)
    assert not judged(files, api.cluster(hosts(0, 1, 2), status="ready")).causes


def test_a_host_that_is_not_measured_keeps_its_lines(judged):
    pending = (*SMALL[:2], "pending", "Missing inventory")
    listed = api.cluster([*hosts(0, 1), api.host(2, pending, status="discovering")])
    result = judged(install(warned("master-2", SMALL), TIMED_OUT), listed)
    assert result.causes == ["host-too-little-memory"]


def test_an_answer_yields_to_what_the_installer_logs_after_it(judged):
    files = install(*seen(*ALL), warned("master-2", SMALL), TIMED_OUT)
    result = judged(files, api.cluster([api.host(0, NO_API_INT)]), log_line=7)
    assert result.causes == ["host-too-little-memory"]


STUCK = {
    "disconnected": (
        {"status_info": "Host has stopped communicating with the installation service"},
        "agent-host-disconnected",
    ),
    "installing-pending-user-action": (
        {
            "status_info": "Expected the host to boot from disk, but it booted the installation "
            "image - please reboot and fix boot order",
            "stage": "Rebooting",
        },
        "host-booted-installer-again",
    ),
    "error": ({"status_info": "Failed - it broke", "stage": "Installing"}, "agent-host-failed"),
}


@pytest.mark.parametrize("status", STUCK)
def test_a_stuck_host_is_reported_with_its_stage(judged, status):
    fields, cause = STUCK[status]
    bystander = {
        "status": "error",
        "status_info": "Host is part of a cluster that failed to install",
    }
    others = hosts(0, 1, **bystander) if status == "error" else hosts(0, 1)
    state = "insufficient" if status == "disconnected" else status
    listed = api.cluster([*others, api.host(2, status=status, **fields)], status=state)
    result = judged(install(TIMED_OUT), listed)
    assert result.causes == [cause]
    finding, check = result.finding(cause), checks(result)["registered", "master-2"]
    assert finding.hosts == ("master-2",)
    assert check.outcome == "failed"
    for text in (finding.explanation, finding.evidence[0].text, check.detail):
        assert fields.get("stage", "") in text
    assert result.diagnosis.decision.course == ("start-over" if status == "error" else "resume")
    assert "destroy" not in repr(result.diagnosis.decision)


@pytest.mark.parametrize(
    ("state", "expected", "outcome"),
    [
        (ApiState.REJECTED, "agent-other-iso", "failed"),
        (ApiState.OTHER_CLUSTER, "agent-other-iso", "failed"),
        (ApiState.NOT_LISTENING, "agent-api-down", "failed"),
        (ApiState.NO_CLUSTER, "agent-api-down", "failed"),
        (ApiState.UNKNOWN, "agent-api-not-read", "unknown"),
    ],
)
def test_an_api_that_does_not_answer_says_what_is_not_known(judged, state, expected, outcome):
    result = judged(install(TIMED_OUT), AgentReport("rendezvous", state, "why"))
    assert not result.causes
    assert "not known which hosts" in result.finding(expected).explanation
    assert [(c.id, c.outcome) for c in checks(result).values()] == [("agent-api", outcome)]
