"""Simulates the output of resources/inspect.sh on a practice host."""

import base64
import gzip
from collections.abc import Iterator
from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509

from bootmedic.core.practice.pki import CertKey
from bootmedic.core.practice.world import INTERNAL_LOAD_BALANCER, JournalEntry, Machine

CONTAINERS = ("etcd", "kube-")  # a machine keeps these containers' lines in its journal
_DF_HEADING = "Filesystem 1024-blocks Used Available Capacity Mounted on"
_REGISTRY = "198.51.100.80"


def inspection_answer(machine: Machine, arguments: list[str]) -> str:
    """Return the output of the inspection script."""
    parts = _parts(machine, arguments)
    return "".join(f"{tag}|{line}\n" for tag, text in parts for line in text.splitlines())


def journal_line(machine: Machine, entry: JournalEntry, *, iso: bool) -> str:
    stamp = f"{entry.time:%Y-%m-%dT%H:%M:%S%z}" if iso else f"{entry.time:%b %d %H:%M:%S}"
    return f"{stamp} {machine.hostname} {entry.unit}[1700]: {entry.message}\n"


def _parts(machine: Machine, arguments: list[str]) -> Iterator[tuple[str, str]]:
    now, journal = datetime.now(UTC), list(machine.journal)
    yield "is", "cluster-host"
    for tag, command, output in (*_own_state(machine, now), *_network(arguments)):
        words = "".join(f"$ {word}\n" for word in command.split())
        yield tag, f"{words}? 0\n" + "".join(f" {line}\n" for line in output.splitlines())
    for entry in journal:
        if entry.unit.startswith(CONTAINERS):
            yield f"container {entry.unit}", f"{entry.time:%Y-%m-%dT%H:%M:%SZ} {entry.message}"
        elif f"unit={entry.unit}" in arguments or entry.unit == "kernel":
            yield f"journal {entry.unit}", journal_line(machine, entry, iso=True)
    of_units = (entry for entry in reversed(journal) if not entry.unit.startswith(CONTAINERS))
    whole = "".join(journal_line(machine, entry, iso=True) for entry in of_units)
    yield "boot", base64.encodebytes(gzip.compress(f"{whole}?whole\n".encode())).decode()
    if address := machine.etcd_certificate_address:
        issued = CertKey.issue("CN=etcd-peer", names=(x509.IPAddress(ip_address(address)),))
        yield "etcd", issued.certificate_pem.decode()


def _own_state(machine: Machine, now: datetime) -> Iterator[tuple[str, str, str]]:
    """Yield the tag, command and output of each look at the host itself."""
    booted = machine.journal[0].time if machine.journal else now
    addresses = [f"2: ens5    inet {machine.private}/24"]
    addresses += (f"3: etcd0    inet {more}/32" for more in machine.more_addresses)
    yield "clock", "date +%s", f"{now.timestamp():.0f}"
    yield "uptime", "cat /proc/uptime", f"{(now - booted).total_seconds():.0f}"
    yield "ntp", "timedatectl status", "System clock synchronized: yes"
    yield "addresses", "ip -o addr", "\n".join(addresses)
    yield "memory", "grep ^Mem /proc/meminfo", "MemTotal: 16070000 kB\nMemAvailable: 11200000 kB"
    yield (
        "blocks",
        "df -Pk /var",
        f"{_DF_HEADING}\n/dev/nvme0n1p4 125829120 14680064 111149056 12% /var",
    )
    yield "failed", "systemctl list-units --state=failed", ""


def _network(arguments: list[str]) -> Iterator[tuple[str, str, str]]:
    for kind, _, value in (argument.partition("=") for argument in arguments):
        if kind == "name":
            found = f"{INTERNAL_LOAD_BALANCER} STREAM {value}"
            yield f"name {value}", f"getent ahosts {value}", found
        elif kind == "port":
            label, _, target = value.partition("=")
            address = "127.0.0.1" if label.startswith("localhost") else INTERNAL_LOAD_BALANCER
            yield f"port {label}", f"curl -ksS https://{target}", _answer(200, address)
        elif kind == "registry":
            yield f"registry {value}", f"curl -ksS https://{value}/v2/", _answer(401, _REGISTRY)
        elif kind == "peer":
            peer, _, ports = value.rpartition("/")
            address = peer.partition("/")[2]
            for port in ports.split(","):
                yield f"peer {peer}/{port}", f"bash -c :>/dev/tcp/{address}/{port}", ""
            ping = f"ping -n -M do -c 1 -s 1472 {address}"
            yield f"packets {peer}/1500", ping, "1 packets transmitted, 1 received, 0% packet loss"


def _answer(status: int, address: str) -> str:
    return f"HTTP {status} from {address}, TLS after 0.012 s"
