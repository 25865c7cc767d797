"""The script on real hosts. CoreOS's own tools, which they lack, are stood in for."""

import os
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from hypothesis import given
from hypothesis import strategies as st

from bootmedic import resources
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.opening import open_log
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.config import ConfigFacts
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Address, Host, Role, Scope
from bootmedic.core.model.inspection import Answer, Lookup, PacketSizes, ServerAnswer
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.pki import CertKey
from bootmedic.core.practice.scenarios import scenario_named
from bootmedic.core.ssh.inspection import follow_command, inspection_command
from bootmedic.core.ssh.inspection_output import InspectionOutput
from bootmedic.core.ssh.session import open_session, output_of

CLUSTER = Cluster(DirectoryKind.CLUSTER_API, domain="demo.example.com")
MIRRORED = ConfigFacts(mirrors=("mirror.example.com:6443/release",))
CRICTL = """case $1 in
ps) echo 'CONTAINER IMAGE CREATED STATE NAME ATTEMPT'
    echo 'a1 i 2 minutes ago Running etcd 0'; echo 'b2 i About a minute ago Exited crashing 7'
    echo 'c3 i 1 hour ago Exited installer 0'; echo 'd4 i 1 hour ago Running mended 1'
    echo 'e5 i 2 hours ago Exited mended 0' ;;
inspect) [ $2 = c3 ] && echo '"exitCode": 0,' || echo '"exitCode": 137,' ;;
logs) echo "log of $3" >&2 ;;
esac"""


class Inspected:
    """A lab host with an /etc and a /usr/local/bin of its own."""

    def __init__(self, site):
        self.site, self.host = site, site.cluster(masters=0).bootstrap
        self.sh = self.host.namespace.sh
        self.sh("mount -t tmpfs tmpfs /usr/local/bin")
        self.stub("sudo", "exit 1")

    def stub(self, tool, script):
        self.sh(
            f"cat > /usr/local/bin/{tool}; chmod 755 /usr/local/bin/{tool}", f"#!/bin/sh\n{script}"
        )

    def write_etc(self, files):
        self.sh(
            "mkdir /run/etc; cp -a /etc/. /run/etc; mount --bind /run/etc /etc; "
            "rm -rf /etc/kubernetes /etc/mco"
        )
        for name, content in files.items():
            self.sh(f"mkdir -p /etc/{Path(name).parent}; cat > /etc/{name}", content)

    def serve(self, listen, reply):
        """Returns the file in which the requests are recorded."""
        pair, root = CertKey.issue("CN=server"), self.host.root
        (root / "server.pem").write_bytes(pair.certificate_pem + pair.key_pem)
        self.stub(
            "reply", f"sed '/^.$/q' >> {root}/requests; printf 'HTTP/1.0 {reply}\\r\\n\\r\\n'"
        )
        address = f"{listen},fork,reuseaddr" + f",cert={root}/server.pem,verify=0" * (
            "SSL" in listen
        )
        self.host.namespace.spawn("socat", address, "EXEC:/usr/local/bin/reply", log=root / "log")
        self.host.wait_for_port(int(listen.partition(":")[2]))
        return root / "requests"

    def run(self, config=MIRRORED, peers=(), **options):
        case = self.site.open()
        host, asked = case.host("bootstrap"), datetime.now(UTC)
        with closing(case.connect(host, Purpose.DIAGNOSIS, CancelToken())) as link:
            command = inspection_command(host, peers, CLUSTER, config, **options)
            output = InspectionOutput(output_of(link, command, 30, CancelToken()))
        logs = {name: data for name, _, data in output.logs()}
        return output.inspection(host, asked, datetime.now(UTC)), logs


@pytest.fixture
def inspected(site):
    return Inspected(site)


def call(function, *arguments, before="", **options):
    """Runs one function of the script here."""
    script = (resources.FOLDER / "inspect.sh").read_text(encoding="utf-8").rpartition("\nmain ")[0]
    command = ["sh", "-c", f'{script}\n{before}\n{function} "$@"', "sh", *arguments]
    return subprocess.run(command, capture_output=True, check=False, **options)


def peer_certificate(address):
    names = tuple(x509.IPAddress(ip_address(each)) for each in (address, "127.0.0.1"))
    return CertKey.issue("CN=peer", names=names).certificate_pem.decode()


def test_a_bare_host_without_sudo_says_what_it_can(inspected):
    seen, logs = inspected.run()
    assert not (seen.cluster_host or seen.failed_units or seen.etcd_addresses or logs)
    assert set(seen.addresses) == {"203.0.113.10", "192.0.2.10"}
    assert seen.lookup("api-int") == Lookup("api-int", servers=(ServerAnswer("127.0.0.1"),))
    assert seen.port("localhost", 6443).answer is Answer.REFUSED
    assert [probe.answer for probe in seen.registries] == [Answer.NO_NAME]
    assert seen.clock_offset == 0 and seen.memory and seen.disks[0].size


def test_a_cluster_host_gives_its_facts_and_logs(inspected):
    certificates = "kubernetes/static-pod-resources/etcd-certs/secrets/etcd-all-certs/etcd-peer"
    inspected.write_etc(
        {
            "hosts": "192.0.2.10 localhost api-int.demo.example.com mirror.example.com\n",
            "kubernetes/kubelet.conf": "",
            f"{certificates}-another.crt": peer_certificate("192.0.2.98"),
            f"{certificates}-bootstrap.example.com.crt": peer_certificate("192.0.2.99"),
        }
    )
    inspected.stub("sudo", 'shift; exec "$@"')
    inspected.stub("crictl", CRICTL)
    inspected.stub("systemctl", "echo 'crio.service loaded failed failed CRI-O'")
    inspected.stub("journalctl", "for n in $(seq 40); do printf '%07000d\\n' $n; done")
    requests = inspected.serve("OPENSSL-LISTEN:6443", "200 OK")
    seen, logs = inspected.run()
    assert seen.cluster_host and seen.serves(6443) and not seen.serves(22623)
    assert seen.lookup("api-int").addresses == ("192.0.2.10",)
    assert seen.port("api-int", 6443).status == seen.registries[0].status == 200
    assert (seen.failed_units, seen.etcd_addresses) == (("crio.service",), ("192.0.2.99",))
    paths = {line.split()[1] for line in requests.read_text().splitlines() if "HTTP/" in line}
    assert paths == {"/readyz", "/v2/"}
    containers = {name: data for name, data in logs.items() if "/" in name}
    assert containers == {"containers/etcd": b"log of a1\n", "containers/crashing": b"log of b2\n"}
    whole = b"".join(b"%07000d\n" % n for n in range(1, 41))
    assert logs["bootkube"] == logs["kubelet"] == logs["kernel"] == whole


def test_a_real_journal_is_read_by_unit_and_whole(inspected):
    boot = (
        Path("/proc/sys/kernel/random/boot_id").read_text(encoding="utf-8").strip().replace("-", "")
    )
    export = "".join(
        f"__REALTIME_TIMESTAMP=1767225600000000\n__MONOTONIC_TIMESTAMP=1\n_BOOT_ID={boot}\n"
        f"_SYSTEMD_UNIT={unit}.service\nMESSAGE=from {unit}\n\n"
        for unit in ("bootkube", "unrelated")
    )
    inspected.write_etc({"machine-id": "a" * 32 + "\n"})
    folder = f"/var/log/journal/{'a' * 32}"
    inspected.sh(
        f"mkdir -p {folder}; /lib/systemd/systemd-journal-remote -o {folder}/system.journal -; "
        "chmod -R a+rX /var/log",
        export,
    )
    logs = inspected.run()[1]
    assert logs.keys() == {"bootkube", "journal"}
    assert logs["bootkube"].startswith(b"2026-01-01T00:00:00")
    assert logs["bootkube"].endswith(b"from bootkube\n") and b"from unrelated" in logs["journal"]
    seen, logs = inspected.run(whole_journal=False)
    assert logs.keys() == {"bootkube"} and not seen.journal_cut


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("mco/proxy.env", "HTTPS_PROXY={}"),
        ("profile.d/proxy.sh", 'export HTTPS_PROXY="{}"'),
        ("systemd/system/crio.service.d/10-default-env.conf", "Environment=HTTPS_PROXY={}"),
    ],
)
def test_the_registry_is_asked_through_the_proxy(inspected, file, line):
    inspected.write_etc({file: line.format("http://me:canary@127.0.0.1:3128") + "\n"})
    inspected.stub("curl", 'echo "$@" >> /run/home/core/arguments; exec /usr/bin/curl "$@"')
    requests = inspected.serve("TCP-LISTEN:3128", "407 No")
    seen, _ = inspected.run()
    assert seen.proxied and seen.registries[0].answer is Answer.PROXY_FAILED
    assert requests.read_text().count("CONNECT ") == 1
    assert "Basic bWU6Y2FuYXJ5" in requests.read_text()
    assert "canary" not in (inspected.host.home / "arguments").read_text()


@pytest.mark.parametrize(
    ("registry", "no_proxy", "proxied"),
    [
        ("192.0.2.10:5000", ".cluster.local,192.0.2.0/24", False),
        ("192.0.2.10:5000", "192.0.2.16/28,192.0.2.1", True),
        ("mirror.example.com", "*.example.com", False),
        ("mirror.example.com:5000", "mirror.example.com:5000", False),
        ("mirror.example.com", "mirror.example.com:5000,ample.com,.mirror.example.com,", True),
    ],
)
def test_no_proxy_is_read_as_podman_reads_it(registry, no_proxy, proxied):
    target = registry if ":" in registry else f"{registry}:443"
    assert (call("exempt", target, no_proxy).returncode == 1) is proxied


def test_the_hosts_own_mirrors_are_asked_and_its_exceptions_kept(inspected):
    mirrors = "".join(
        f'[[registry]]\n  prefix = ""\n  location = "{source}"\n\n'
        f'  [[registry.mirror]]\n    location = "{mirror}/copy"\n'
        for source, mirror in [
            ("registry.example.com/release", "192.0.2.10:6443"),
            ("registry.example.com/rel", "unrelated.example.com"),
        ]
    )
    proxy = "HTTPS_PROXY=http://127.0.0.1:9\nNO_PROXY=192.0.2.0/24\n"
    inspected.write_etc({"containers/registries.conf": mirrors, "mco/proxy.env": proxy})
    inspected.serve("OPENSSL-LISTEN:6443", "401 Unauthorized")
    [probe] = inspected.run(ConfigFacts(release="registry.example.com/release"))[0].registries
    assert (probe.target, probe.status, probe.proxied) == ("192.0.2.10:6443", 401, False)


def test_the_paths_to_another_host_are_tried(inspected):
    other = inspected.site.host("master-0", "192.0.2.20")
    other.filter("tcp dport 2380 drop", "meta length > 1400 drop")
    peer = Host("master-0", Role.MASTER, (Address("192.0.2.20", Scope.PRIVATE, ""),))
    seen, _ = inspected.run(peers=[peer])
    states = {probe.port: probe.state for probe in seen.peers}
    assert states == {2379: "closed", 2380: "dropped", 6443: "closed", 10250: "closed"}
    assert seen.packets == (PacketSizes("master-0", "192.0.2.20", 1400, 1450, 1500),)


def digest(lines, status=0):
    """Returns the journal as it arrives from a host whose journalctl prints these lines."""
    fake = f"within() {{ cat; return {status}; }}"
    printed = call("whole_journal", before=fake, input="".join(reversed(lines)).encode()).stdout
    output, now = (
        InspectionOutput(b"clock|$ date\nclock|? 0\nclock| 5\n" + printed),
        datetime.now(UTC),
    )
    [(_, _, data)] = output.logs()
    return data.decode(), output.inspection(Host("a", Role.MASTER), now, now).journal_cut


def entry(second, program, text):
    stamp = datetime.fromtimestamp(1767225600 + second, UTC)
    return f"{stamp:%Y-%m-%dT%H:%M:%S%z} node {program}[7]: {text}\n"


def test_the_whole_journal_keeps_each_kind_of_line_in_order_and_few_repeats():
    first = entry(0, "acme", "cannot start\n      because of this")
    noise = [entry(n, "kubelet", f"E0101 00:00:00.1 7 a.go:1] try {n}") for n in range(1, 9000)]
    last = entry(9000, "acme", "started")
    text, cut = digest([first, *noise, last])
    assert text.startswith(first) and text.endswith(noise[-1] + last) and not cut
    assert 12 < text.count("kubelet") < 30


def test_a_repeated_line_stays_where_it_shows_its_neighbour_to_be_secret():
    lines = [
        entry(second, "tool", text)
        for second, word in enumerate("uvwxyz")
        for text in ("- name: DB_PASSWORD", f"  value: {word * 9}")
    ]
    assert digest(lines)[0] == "".join(lines)


def test_a_journal_that_was_cut_short_says_so_and_loses_its_last_piece():
    text, cut = digest([entry(0, "a", "half a sec")[:-1], entry(1, "b", "whole")], status=124)
    assert cut and text == entry(1, "b", "whole")


def test_the_config_servers_whole_log_is_counted(inspected):
    inspected.stub(
        "crictl",
        """case $1 in
        ps) echo 'a1 i 2 minutes ago Running machine-config-server 0' ;;
        logs) echo 'Pool master requested by address:"192.0.2.20:1" User-Agent:"Ignition/2.18.0"'
            echo 'Pool master requested by address:"192.0.2.9:1" User-Agent:"curl/7.76.1"'
            echo 'http: TLS handshake error from 192.0.2.21:1: remote error: tls: bad certificate'
            yes 'http: TLS handshake error from 192.0.2.5:1: EOF' | head -n 2000 ;;
        esac""",
    )
    requests = inspected.run()[0].config_requests
    assert (requests.served, requests.rejected) == (1, 1)


def test_tools_that_hang_or_are_missing_cost_only_their_own_answer(inspected):
    for tool in ("getent", "crictl", "df"):
        inspected.stub(tool, "sleep 600")
    inspected.stub("curl", "exit 127")
    seen, _ = inspected.run()
    assert seen.lookup("api").timed_out and seen.memory
    assert not (seen.ports or seen.registries or seen.disks)


def test_commands_name_no_secret_path_and_no_link_local_registry():
    addresses = (Address(each, Scope.PRIVATE, "") for each in ("169.254.0.2", "a;reboot"))
    strange = Host("b", Role.MASTER, tuple(addresses))
    command = inspection_command(
        Host("a", Role.MASTER), [strange], CLUSTER, ConfigFacts(release="169.254.0.1/r")
    )
    assert "/config" not in command and "169.254" not in command and "reboot" not in command
    assert follow_command("a; reboot") is follow_command("containers/-x") is None


TAGS = """uptime,name api.x,server api.x/a,port a:1,peer a/b/1,packets a/b/1,packets a,blocks,etcd
boot,journal ..,starting,sources,fsync,requests,listening""".replace("\n", ",").split(",")


@given(
    st.lists(
        st.tuples(
            st.sampled_from(TAGS),
            st.integers(0, 255),
            st.binary() | st.integers().map(lambda n: b"%d" % n),
        )
    )
)
def test_any_output_can_be_read(runs):
    sections = (
        b"%s|%s\n" % (tag.encode(), line)
        for tag, status, said in [("clock", 0, b"5"), *runs]
        for line in (b"$ tool", b"? %d" % status, b" " + said)
    )
    output = InspectionOutput(b"".join(sections))
    now = datetime.now(UTC)
    assert output.inspection(Host("a", Role.MASTER), now, now).clock_offset < 0
    assert not list(output.logs())


@pytest.mark.parametrize(("marks", "states"), [(b"", ["dropped"]), (b"is|overloaded\n", [])])
def test_a_host_that_is_too_busy_blames_no_network_for_its_timeouts(marks, states):
    runs = b"clock|$ date\nclock|? 0\nclock| 5\npeer a/b/1|$ bash\npeer a/b/1|? 124\n"
    now = datetime.now(UTC)
    seen = InspectionOutput(runs + marks).inspection(Host("a", Role.MASTER), now, now)
    assert [probe.state for probe in seen.peers] == states


def test_a_line_that_was_cut_short_is_dropped():
    output = InspectionOutput(b"journal a|whole\njournal a>half a sec\njournal a|re")
    assert [data for _, _, data in output.logs()] == [b"whole\n"]


@pytest.fixture
def practice():
    with closing(PracticeCluster(scenario_named("healthy"))) as cluster:
        case = open_case(os.fspath(cluster.path), Options(), cluster.environment)
        with closing(case):
            yield cluster.world, case


@pytest.mark.slow
def test_every_host_is_inspected_and_one_again_on_request(practice):
    world, case = practice
    world.masters[2].etcd_certificate_address = "192.0.2.99"

    def inspected(host=None):
        return {i.host: i for i in case.check(CancelToken(), host).snapshot.inspections}

    first = inspected()
    assert sorted(first) == ["bootstrap", "master-0", "master-1", "master-2"]
    assert b"API is up" in open_log(case, "bootstrap/bootkube", CancelToken()).read_at(0, 1 << 20)
    assert first["master-2"].etcd_addresses == ("192.0.2.99",)
    world.masters[2].etcd_certificate_address = "192.0.2.98"
    assert inspected("master-1")["master-2"] == first["master-2"]
    assert inspected("master-2")["master-2"].etcd_addresses == ("192.0.2.98",)


@pytest.mark.parametrize("name", ["bootkube", "containers/etcd"])
def test_a_practice_host_can_be_followed(practice, name):
    world, case = practice
    with closing(case.connect(case.host("bootstrap"), Purpose.DIAGNOSIS, CancelToken())) as link:
        channel = open_session(link, follow_command(name), None)
        channel.shutdown_write()
        while not channel.recv_ready():
            assert not channel.closed
            world.bootstrap.log(name.removeprefix("containers/"), "something new")
            CancelToken().sleep(0.05)
        assert channel.makefile().readline().endswith("something new\n")
