import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.bench.measure import (
    Figure,
    in_laptop,
    output_counting_threads,
    peak_threads,
    ratio,
    seconds,
)
from tests.support.program import PROGRAM

CROWD = "2001:db8:f::"


def diagnose(site, expected, threads):
    def run():
        command = in_laptop(site, PROGRAM, "diagnose", site.path, "--json")
        hosts = json.loads(output_counting_threads(command, threads))["hosts"]
        states = Counter(host["ssh"]["state"] for host in hosts)
        assert states == expected, states

    return seconds(run)


def ssh_command(site, *words):
    config = site.home / "peer_config"
    config.write_text(
        f"User core\nIdentityFile {site.key_file}\nBatchMode yes\nStrictHostKeyChecking "
        "accept-new\n"
        f"UserKnownHostsFile {site.home}/peer_known_hosts\nLogLevel ERROR\n"
    )
    return ["ssh", "-F", str(config), *words]


def crowd(site, size):
    """Nodes that one sshd answers for, behind the bootstrap host."""
    site.describe()
    bootstrap = site.node("bootstrap", "203.0.113.10", "2001:db8:2::10", "2001:db8:1::10")
    host = site.host("crowd", "2001:db8:2::f", options="MaxStartups 2000")
    host.namespace.sh(f"ip -6 route add local {CROWD}/64 dev lo")
    bootstrap.namespace.sh(f"ip -6 route add {CROWD}/64 via 2001:db8:2::f")
    site.lab.laptop.sh(f"ip -6 route add {CROWD}/64 via 2001:db8:1::10")  # which drops them
    enrol(site, size)
    return bootstrap, host


def enrol(site, size):
    for n in range(1, size):
        site.files.machine(f"master-{n - 1}" if n < 4 else f"worker-{n}", f"{CROWD}{n:x}")


def fleet(site):
    site.cluster(masters=30, bootstrap_options="MaxStartups 100")
    command, threads = ssh_command(site, "-J", "203.0.113.10"), []

    def peer():
        def log_in(host):
            subprocess.run([*command, host.addresses[0], "true"], check=True)

        with ThreadPoolExecutor(10) as pool:
            return seconds(lambda: list(pool.map(log_in, site.masters)))

    def ours():
        return diagnose(site, {"ok": 31}, threads)

    yield ratio("30 hosts inspected behind a jump, against ssh -J only logging in", ours, peer)
    yield peak_threads(threads)


def live_hosts(site):
    crowd(site, 500)
    threads = []
    yield Figure("verdict, 499 logins behind a jump", diagnose(site, {"ok": 500}, threads), "s")
    yield peak_threads(threads)


def dead_hosts(site):
    bootstrap, host = crowd(site, 4)
    host.drop_packets()
    with ThreadPoolExecutor() as pool:
        silent = ssh_command(site, "192.0.2.99", "true")
        peer = pool.submit(
            seconds, lambda: subprocess.run(silent, capture_output=True, timeout=200)
        )
        figures, threads = [], []
        for size in (4, 500):
            enrol(site, size)
            bootstrap.filter()
            behind = max(diagnose(site, {"ok": 1, "timeout": size - 1}, threads) for _ in range(3))
            bootstrap.drop_packets()
            every = max(
                diagnose(site, {"timeout": 1, "no-route": size - 1}, threads) for _ in range(3)
            )
            figures += [
                (f"{size - 1} dead behind a live jump", behind),
                (f"all {size} dead", every),
            ]
        waited = peer.result()
    for what, taken in figures:
        yield Figure(
            f"verdict, {what}", taken, "s", 6, f"({taken / waited:.3f} x ssh's {waited:.0f} s)"
        )
    yield peak_threads(threads)
