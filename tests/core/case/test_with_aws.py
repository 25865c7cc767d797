"""Real hosts in the lab, described by moto."""

import json
import threading

import pytest

from bootmedic.core.concurrency import CancelToken, spawn
from tests.lab.aws import SECRET, moto_account, rule
from tests.lab.network import LAPTOP
from tests.support.program import bootmedic
from tests.support.waiting import wait_until


@pytest.fixture
def aws(site, monkeypatch):
    with moto_account(monkeypatch) as account:
        yield account


def build(site, aws, *rules):
    site.cluster(masters=1, platform="aws")
    aws.launch("bootstrap", "192.0.2.10", "203.0.113.10", groups=[aws.group("ssh", *rules)])
    aws.launch("master-0", "192.0.2.20")


def test_hosts_that_only_the_cloud_knows_are_found_and_logged_in_to_once(site, aws):
    build(site, aws, rule(22, "0.0.0.0/0"))
    worker = site.host("worker", "192.0.2.25")
    aws.launch("worker-us-east-1a-q2w3e", "192.0.2.25")
    bastion = site.bastion()
    aws.launch("my-bastion", "192.0.2.5", "203.0.113.5", tags={})

    seen = site.diagnose()

    assert seen.states == {
        "my-bastion": "open",
        "bootstrap": "ok",
        "master-0": "ok",
        "worker-us-east-1a-q2w3e": "ok",
    }
    assert (worker.logins, bastion.logins, seen.causes, aws.writes) == (1, 0, [], [])
    assert [entry.source for entry in seen.snapshot.seen_as] == [LAPTOP]
    assert bootmedic("ssh", site.path, "192.0.2.25", "--", "hostname").out == "worker\n"
    seen = site.diagnose(jump="core@203.0.113.5")
    assert seen.routes["master-0"] == ["203.0.113.5"] and "my-bastion" not in seen.states
    assert seen.snapshot.hosts[0].instance_id == aws.instances["my-bastion"]


def test_a_closed_group_is_named_on_the_command_line(site, aws):
    build(site, aws, rule(22, "198.51.100.0/24"))
    site.bootstrap.drop_packets()

    options = "--json", "--debug", "--timeout", 2, "--source-ip", LAPTOP
    done = bootmedic("diagnose", site.path, *options)

    report = json.loads(done.out)
    assert report["findings"][0]["id"] == "security-group-closed"
    steps = {step["gate"]: step["passage"] for step in report["hosts"][0]["paths"][0]["steps"]}
    assert (steps["route-table"], steps["security-groups"]) == ("passed", "blocked")
    assert report["cloud"]["state"] == "answered" and SECRET not in done.out + done.err
    assert "AWS DescribeInstances: HTTP 200" in done.err and "Signature" not in done.err


def test_a_slow_cloud_does_not_hold_up_the_hosts(site, aws):
    build(site, aws, rule(22, "0.0.0.0/0"))
    answer = threading.Event()
    aws.intercept = lambda action, form: answer.wait(30) and None
    case = site.open()

    check = spawn(lambda: case.check(CancelToken()), "check")
    wait_until(
        lambda: "All 2 hosts can be reached. The cloud is still" in case.diagnosis().verdict.detail
    )
    answer.set()

    assert check.result(30).snapshot.cloud.asking == "answered"
    assert site.bootstrap.logins == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:9"),
        ("AWS_PROFILE", "missing"),
        ("AWS_ACCESS_KEY_ID", ""),
    ],
)
def test_a_cloud_that_cannot_be_asked_costs_only_itself(site, aws, monkeypatch, name, value):
    build(site, aws)
    monkeypatch.setenv(name, value)

    seen = site.diagnose()

    assert set(seen.states.values()) == {"ok"} and seen.causes == []
    assert seen.finding("cloud-not-checked").next_step


@pytest.mark.parametrize("options", [{"offline": True}, {"cloud": False}])
def test_the_cloud_can_be_left_alone(site, aws, options):
    build(site, aws)

    assert site.diagnose(**options).snapshot.cloud is None
    assert aws.calls == []


def test_an_endpoint_from_the_directory_gets_credentials_only_after_a_yes(site, aws, monkeypatch):
    build(site, aws)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    services = ("ec2", "sts", "route53", "elasticloadbalancing")
    named = {
        "region": "us-east-1",
        "serviceEndpoints": [{"name": s, "url": aws.endpoint} for s in services],
    }
    metadata = site.path / "metadata.json"
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"aws": named}))

    assert site.diagnose().finding("cloud-not-checked").actions == ("approve-endpoints",)
    assert aws.calls == []
    assert site.diagnose(trust_endpoints=True).snapshot.cloud.asking == "answered"


def test_a_typed_login_is_used_and_never_stored_in_the_clear(site, aws):
    build(site, aws)
    case = site.open()
    key_id, secret = (field.name for field in case.cloud.login_choices().fields[:2])

    case.cloud.type_login({key_id: "typed", secret: "canary-typed-secret"})
    case.check(CancelToken())

    assert aws.key_ids == {"typed"}
    assert not any(b"canary-typed" in p.read_bytes() for p in site.home.rglob("*") if p.is_file())
