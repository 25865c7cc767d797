"""An agent-based install in the lab, whose API is a stand-in behind a real sshd."""

import gzip
import json
import sys
import tarfile
from datetime import timedelta

import pytest

from bootmedic.core.concurrency import CancelToken
from tests.support import agent_api as api
from tests.support import install_dirs as d
from tests.support.agent_installs import TIMED_OUT, entry, install
from tests.support.program import bootmedic, diagnose
from tests.support.seen import Seen

TOKENS = {f"{who}AuthToken": f"{who.lower()}Xk29fQ77zLm4" for who in ("Agent", "User", "Watcher")}
WATCHER = {"Watcher-Authorization": TOKENS["WatcherAuthToken"]}
SMALL = (
    "hardware",
    "has-memory-for-role",
    "failure",
    "Require at least 16.00 GiB RAM for role master, found only 8.00 GiB",
)


class Install:
    """The rendezvous host, which this computer reaches, and the directory that names only it."""

    def __init__(self, site, options="", **files):
        self.site = site
        self.rendezvous = site.host("master-0", "203.0.113.20", "192.0.2.20", options=options)
        self.folder = self.rendezvous.root
        described = {"tokens": TOKENS, "rendezvous": "203.0.113.20", **files}
        d.write(site.path, install(TIMED_OUT, sshKey=site.key.public, **described))

    def serve(self, *clusters, **told):
        self.tell(*clusters, **told)
        log = self.folder / "api.log"
        self.rendezvous.namespace.spawn(sys.executable, "-IS", api.__file__, self.folder, log=log)
        self.rendezvous.wait_for_port(8090)

    def tell(self, *clusters, tokens=WATCHER, **told):
        document = {"clusters": clusters, "tokens": tokens, **told}
        (self.folder / "api.json").write_text(json.dumps(document))

    @property
    def requests(self):
        return list(map(json.loads, (self.folder / "requests.jsonl").read_text().splitlines()))


def host(number, *validations, **changes):
    addresses = [f"203.0.113.{20 + number}/24"]
    return api.host(number, *validations, addresses=addresses, **changes)


def test_the_hosts_that_dhcp_named_are_inspected_in_the_same_check(site):
    made = Install(site)
    second = site.host("master-1", "203.0.113.21")
    made.serve(api.cluster([host(0), host(1, SMALL)]))
    case = site.open()
    seen = Seen(case.check(CancelToken()))

    assert made.requests == [["127.0.0.1", f"{api.BASE}/clusters?with_hosts=true", WATCHER]]
    assert seen.states == {"master-1": "ok", "rendezvous": "ok"}
    assert (made.rendezvous.logins, second.logins) == (1, 1)
    assert {each.host for each in seen.snapshot.inspections} == {"master-1", "rendezvous"}
    assert sorted(seen.causes) == ["agent-host-not-registered", "host-too-little-memory"]
    failed = {(c.host, c.id) for c in seen.diagnosis.checks if c.outcome == "failed"}
    assert {("master-1", "validations"), ("master-2", "registered")} <= failed

    # The API ends when its host reboots, and the hosts that it named are still the cluster's.
    made.tell(status=503)
    seen = Seen(case.check(CancelToken()))
    assert seen.snapshot.agent.detail == "it answers with HTTP 503"
    assert seen.states == {"master-1": "ok", "rendezvous": "ok"}
    assert not seen.causes


@pytest.mark.slow
def test_a_fix_is_verified_only_when_the_api_says_so(site):
    made = Install(site, hosts=[entry(n) for n in range(3)])
    others = [api.host(n, addresses=[]) for n in (1, 2)]
    made.serve(api.cluster([host(0, SMALL), *others]))
    fix = ("fix", site.path, "host-too-little-memory", "--yes", "--wait", "0.1", "--timeout", "2")
    assert bootmedic(*fix).returncode == 1
    made.tell(api.cluster([host(0, SMALL), *others]), then=[api.cluster([host(0), *others])])
    assert bootmedic(*fix).returncode == 0
    made.tell(api.cluster([host(0, SMALL), *others]), then=[])
    done = bootmedic(*fix)
    assert done.returncode == 1
    assert "not proven on rendezvous" in done.out + done.err


@pytest.mark.slow
def test_a_bundle_carries_the_answer_without_secrets_or_names(site, tmp_path):
    names = [entry(n, "zanzibar{}") for n in range(3)]
    made = Install(site, hosts=names)
    quoted = f"Failed - sent {TOKENS['UserAuthToken']} and {TOKENS['AgentAuthToken']}"
    listed = [
        host(0, name="zanzibar0", status_info=quoted),
        api.host(1, SMALL, name="quokka7", addresses=[]),
    ]
    made.serve(api.cluster(listed))
    out = tmp_path / "bundle.tar.gz"
    done = bootmedic("bundle", site.path, "-o", out, "--obfuscate", "--timeout", "2")
    with tarfile.open(out) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    unpacked = (gzip.decompress(data) if n.endswith(".gz") else data for n, data in files.items())
    text = b"\n".join(unpacked).decode(errors="replace") + "\n".join(files)
    for word in ("Xk29fQ77zLm4", "sesame", "zanzibar", "quokka", api.mac(2), "203.0.113.20"):
        assert word not in text, [name for name, data in files.items() if word.encode() in data]
    own_files = b"".join(file.read_bytes() for file in site.home.rglob("*.log") if file.is_file())
    assert "Xk29fQ77zLm4" not in done.out + done.err + own_files.decode()
    causes = {f["id"] for f in diagnose(out)["findings"] if f["severity"] == "cause"}
    assert causes == {"agent-host-not-registered", "host-too-little-memory"}


def test_each_way_of_not_answering_is_told_apart(site):
    made = Install(site)

    def report(**options):
        agent = site.diagnose(**options).snapshot.agent
        assert "Xk29" not in repr(agent)
        return agent.state, agent.detail

    assert report() == ("not-listening", "nothing listens on port 8090")
    made.serve(tokens={"Watcher-Authorization": "of another ISO"})
    assert report() == ("rejected", "HTTP 401: it rejects the token in this directory's state file")
    assert len(made.requests) == 1, "a stronger token was tried"
    made.tell(endless=[1 << 20, 0])
    assert report(timeout=10) == ("unknown", "the answer is larger than 32 MiB")
    made.tell(endless=[1, 0.05])
    assert report(timeout=0.75) == ("unknown", "no whole answer in 1.5 s")


def test_a_release_without_tokens_is_asked_without_one(site):
    made = Install(site, tokens=None)
    made.serve(api.cluster([host(0)]), tokens={})
    agent = site.diagnose().snapshot.agent
    assert made.requests[0][2] == {}
    assert agent.answered_at - agent.hosts[0].registered_at == timedelta(hours=1)


def test_the_api_is_never_asked_outside_ssh(site):
    made = Install(site, "AllowTcpForwarding no")
    made.serve(api.cluster([host(0)]))
    seen = site.diagnose()
    assert "does not allow forwarding" in seen.finding("agent-api-not-read").evidence[0].text
    assert site.diagnose(login=False).snapshot.agent is None
    assert not (made.folder / "requests.jsonl").exists()
