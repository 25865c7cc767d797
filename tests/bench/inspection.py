"""A whole diagnosis of 30 hosts behind a jump, against `ssh -J` running the same inspection."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from bootmedic.core.model.inspection import API, API_INT, APPS
from bootmedic.core.ssh.inspection import inspection_command
from tests.bench.measure import in_laptop, ratio, seconds
from tests.bench.reach import ssh_command
from tests.lab.delay import delayed
from tests.lab.journal import equip, write_journal
from tests.support.program import PROGRAM

NODES = [*(f"master-{n}" for n in range(3)), *(f"worker-{n}" for n in range(27))]
JUMP, JUMP_INSIDE = "203.0.113.10", "192.0.2.10"
JOURNAL_LINES = 1000
DELAY, JITTER = 0.025, 0.002  # each way
RUNS, TARGET = 3, 0.75
UNITS = ("kubelet", "crio", "NetworkManager", "chronyd")


def build(site):
    """The cluster's names resolve and no port drops packets, so no probe waits for a timeout."""
    site.describe()
    hosts = [site.node("bootstrap", JUMP, JUMP_INSIDE, options="MaxStartups 100")]
    hosts += [site.node(name, f"192.0.2.{20 + n}") for n, name in enumerate(NODES)]
    names = " ".join(f"{label}.demo.example.com" for label in (API, API_INT, APPS))
    for host in hosts:
        equip(host)
        (host.root / "hosts").write_text(
            f"127.0.0.1 localhost {host.name}\n{JUMP_INSIDE} {names}\n"
        )
        host.namespace.sh("touch /usr/local/bin/bootkube.sh")  # which marks a cluster's host
        lines = ((UNITS[n % 4], f"Synced object {n} in {n % 97} ms") for n in range(JOURNAL_LINES))
        write_journal(host, lines)


def commands(site):
    """Return the command that bootmedic runs on each node, by the node's address."""
    with closing(site.open(offline=True)) as case:
        hosts, directory = case.snapshot().hosts, case.directory
    return {
        host.addresses[0].address: inspection_command(
            host, hosts, directory.cluster, directory.config
        )
        for host in hosts
        if host.name in NODES
    }


def diagnose(site):
    command, done = in_laptop(site, PROGRAM, "diagnose", site.path, "--json"), []
    taken = seconds(lambda: done.append(subprocess.run(command, stdout=subprocess.PIPE)))
    report = json.loads(done[0].stdout)
    checked = {c["host"] for c in report["checks"] if c["id"] == "disk" and c["output"]}
    read = {log["host"] for log in report["logs"] if log["lines"]}
    if missed := sorted(set(NODES) - (checked & read)):
        raise SystemExit(f"bootmedic did not inspect {len(missed)} hosts: {', '.join(missed)}")
    return taken


def by_ssh(site, remote):
    ssh, printed = ssh_command(site, "-J", JUMP), []

    def run(address):
        command = [*ssh, address, remote[address]]
        printed.append(subprocess.check_output(command, stdin=subprocess.DEVNULL))

    with ThreadPoolExecutor(10) as pool:
        taken = seconds(lambda: list(pool.map(run, remote)))
    whole = sum(b"Mounted on" in text and b"Synced object" in text for text in printed)
    if whole != len(NODES):
        raise SystemExit(f"ssh inspected only {whole} of {len(NODES)} hosts")
    return taken


def inspection(site):
    build(site)
    ours, peer = partial(diagnose, site), partial(by_ssh, site, commands(site))
    what = f"{len(NODES)} hosts inspected behind a jump, against ssh -J ten at a time"
    yield ratio(what, ours, peer, TARGET, RUNS)
    with delayed(site.lab, DELAY, JITTER):
        what = f"the same, with a round trip of {DELAY * 2000:.0f} ms"
        yield ratio(what, ours, peer, TARGET, RUNS, warm_up=False)
