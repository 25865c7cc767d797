"""Port forwards through real OpenSSH."""

import hashlib
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.tunnels.api_tunnel import api_hosts, oc_command, tunnel_to_api
from bootmedic.core.tunnels.forwarding import NoAnswer, Target, parse_target
from bootmedic.core.tunnels.tunnels import forward_port
from tests.support.waiting import wait_until


def serve(host, port, command):
    listen = f"TCP-LISTEN:{port},fork,reuseaddr,backlog=128"
    host.namespace.spawn("socat", "-t", "30", listen, f"EXEC:{command}", log=host.root / "socat")
    host.wait_for_port(port)


def ask(tunnel, data=b""):
    with socket.create_connection(("127.0.0.1", tunnel.port), 30) as client:
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as answer:
            return answer.read().decode().strip()


@pytest.fixture
def forward(site):
    with ExitStack() as stack:
        yield lambda host, to, port=0: stack.enter_context(
            closing(forward_port(site.open(), host, parse_target(to), port, CancelToken()))
        )


def test_many_clients_get_an_answer_after_they_finish_sending(site, forward):
    serve(site.cluster(masters=1).masters[0], 9000, "sha256sum")
    tunnel = forward("master-0", "9000")
    loads = [random.Random(n).randbytes(3_000_000 if n == 0 else 50_000) for n in range(40)]

    with ThreadPoolExecutor(len(loads)) as pool:
        answers = list(pool.map(lambda load: ask(tunnel, load).split()[0], loads))

    assert answers == [hashlib.sha256(load).hexdigest() for load in loads]
    assert site.lab.laptop.sh("ss -Hltn").split()[3::5] == [f"127.0.0.1:{tunnel.port}"]
    wait_until(lambda: tunnel.connections == 0)


def test_a_client_may_go_on_sending_after_the_server_has_finished(site, forward):
    host = site.cluster(masters=0).bootstrap
    got = host.root / "got"
    both = f"OPEN:/dev/null!!OPEN:{got},creat,append"
    host.namespace.spawn("socat", "-t", "30", "TCP-LISTEN:9000,fork", both, log=host.root / "socat")
    host.wait_for_port(9000)

    with socket.create_connection(("127.0.0.1", forward("bootstrap", "9000").port), 30) as client:
        assert client.recv(1) == b""
        client.sendall(b"late")

    wait_until(lambda: got.read_bytes() == b"late")


def test_closing_ends_its_clients_and_frees_the_port(site, forward):
    serve(site.cluster(masters=0).bootstrap, 9000, "cat")
    tunnel = forward("bootstrap", "9000")
    with pytest.raises(UnusableInput, match=f"Port {tunnel.port} on this computer is already"):
        forward("bootstrap", "9000", tunnel.port)

    with socket.create_connection(("127.0.0.1", tunnel.port), 30) as client:
        wait_until(lambda: tunnel.connections)
        tunnel.close()
        assert client.recv(1) == b""

    assert tunnel.ended.wait(30)
    assert ask(forward("bootstrap", "9000", tunnel.port), b"again") == "again"


def test_it_names_the_lost_hop_and_comes_back(site, forward):
    serve(site.cluster(masters=1).masters[0], 9000, "cat")
    tunnel = forward("master-0", "9000")

    site.bootstrap.stop_sshd()
    wait_until(lambda: "bootstrap" in tunnel.problem and "Reconnecting" in tunnel.problem)
    site.bootstrap.start_sshd()

    wait_until(lambda: not tunnel.problem, lambda: tunnel.problem)
    assert ask(tunnel, b"back") == "back"


def test_a_refused_login_ends_it(site, forward):
    serve(site.cluster(masters=1).masters[0], 9000, "cat")
    tunnel = forward("master-0", "9000")

    site.masters[0].authorize(SshKeyPair.generate().public)
    site.bootstrap.start_sshd()

    assert tunnel.ended.wait(30)
    assert "refused" in tunnel.problem and "Reconnecting" not in tunnel.problem


def test_it_waits_for_a_target_that_does_not_listen_yet(site, forward):
    site.cluster(masters=1)
    tunnel = forward("bootstrap", "192.0.2.20:9000")
    assert tunnel.problem == "bootstrap cannot connect to 192.0.2.20:9000: connection refused."
    assert ask(tunnel) == ""

    serve(site.masters[0], 9000, "cat")

    assert (ask(tunnel, b"now"), tunnel.problem) == ("now", "")


@pytest.mark.parametrize("host", ["bootstrap", "master-0"])
def test_a_hop_that_refuses_forwarding_is_named(site, forward, host):
    site.cluster(masters=1, bootstrap_options="AllowTcpForwarding no")

    with pytest.raises(BootmedicError, match="bootstrap does not allow forwarding"):
        forward(host, "9000")


def test_the_api_tunnel_finds_whoever_answers_and_logs_in_to_no_node(site):
    site.cluster(masters=2, version="4.12.0")
    case = site.open()
    with pytest.raises(NoAnswer, match="The API does not answer"):
        tunnel_to_api(case, api_hosts(case), 0, CancelToken())
    site.masters[0].drop_packets()
    serve(site.masters[1], 6443, "hostname")

    with closing(tunnel_to_api(case, api_hosts(case), 0, CancelToken())) as tunnel:
        assert (tunnel.host, ask(tunnel)) == ("bootstrap", "master-1")
        assert oc_command(case, tunnel) == (
            f"oc --kubeconfig {site.path}/auth/kubeconfig --server https://{tunnel.address} "
            "--tls-server-name api.demo.example.com get nodes"
        )
        serve(site.bootstrap, 6443, "hostname")
        site.masters[1].filter("tcp dport 6443 reject with tcp reset")
        assert ask(tunnel) == "bootstrap"

    assert [master.logins for master in site.masters] == [0, 0]


def test_the_api_tunnel_moves_to_the_jump_when_the_bootstrap_host_goes(site):
    site.cluster(masters=1, public=None).bastion()
    serve(site.masters[0], 6443, "hostname")
    case = site.open(jump="core@203.0.113.5")

    with closing(tunnel_to_api(case, api_hosts(case), 0, CancelToken())) as tunnel:
        site.bootstrap.stop_sshd()
        wait_until(lambda: tunnel.host == "203.0.113.5" and not tunnel.problem)
        assert ask(tunnel) == "master-0"


def test_targets():
    assert parse_target("9090") == Target("127.0.0.1", 9090)
    assert parse_target("[2001:db8::20]:443") == Target("2001:db8::20", 443)
    assert parse_target(" API.example.com:1 ") == Target("api.example.com", 1)


@pytest.mark.parametrize("text", ["", "0", "65536", "²", "a b:1", ":1", "2001:db8::20", "host"])
def test_bad_targets(text):
    with pytest.raises(UnusableInput):
        parse_target(text)
