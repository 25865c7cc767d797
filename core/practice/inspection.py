"""Simulates the output of resources/inspect.sh on a practice host."""

from collections.abc import Iterator
from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509

from bootmedic.core.practice.pki import CertKey
from bootmedic.core.practice.world import INTERNAL_LOAD_BALANCER, JournalEntry, Machine

CONTAINERS = ("etcd", "kube-")  # a machine keeps these containers' lines in its journal


def inspection_answer(machine: Machine, arguments: list[str]) -> str:
    """Return the output of the inspection script."""
    parts = _parts(machine, arguments)
    return "".join(f"{tag}|{line}\n" for tag, text in parts for line in text.splitlines())


def journal_line(machine: Machine, entry: JournalEntry, *, iso: bool) -> str:
    stamp = f"{entry.time:%Y-%m-%dT%H:%M:%S%z}" if iso else f"{entry.time:%b %d %H:%M:%S}"
    return f"{stamp} {machine.hostname} {entry.unit}[1700]: {entry.message}\n"


def _parts(machine: Machine, arguments: list[str]) -> Iterator[tuple[str, str]]:
    now, journal = datetime.now(UTC), list(machine.journal)
    yield "clock", f"{now.timestamp():.0f}"
    yield "is", "cluster-host"
    yield "uptime", f"{(now - journal[0].time).total_seconds() if journal else 0:.0f}"
    yield "ntp", "System clock synchronized: yes"
    yield "addresses", f"2: ens5    inet {machine.private}/24"
    for more in machine.more_addresses:
        yield "addresses", f"3: etcd0    inet {more}/32"
    yield "memory", "MemTotal: 16070000 kB\nMemAvailable: 11200000 kB"
    yield "blocks", "/dev/nvme0n1p4 125829120 14680064 111149056 12% /var"
    for kind, _, value in (argument.partition("=") for argument in arguments):
        if kind == "name":
            yield f"name {value}", f"0\n{INTERNAL_LOAD_BALANCER} STREAM {value}"
        elif kind == "url":
            yield f"port {value.partition('=')[0]}", "0\nstatus 200"
        elif kind == "registry":
            yield f"registry {value}", "0\nstatus 401"
    for entry in journal:
        if entry.unit.startswith(CONTAINERS):
            yield f"container {entry.unit}", f"{entry.time:%Y-%m-%dT%H:%M:%SZ} {entry.message}"
        elif f"unit={entry.unit}" in arguments or entry.unit == "kernel":
            yield f"journal {entry.unit}", journal_line(machine, entry, iso=True)
    if address := machine.etcd_certificate_address:
        issued = CertKey.issue("CN=etcd-peer", names=(x509.IPAddress(ip_address(address)),))
        yield "etcd", issued.certificate_pem.decode()
