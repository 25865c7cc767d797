"""Reads what resources/inspect.sh printed. It may be cut short, or be anything at all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from cryptography import x509

from bootmedic.core.model.host import Host, parse_ip
from bootmedic.core.model.inspection import (
    API,
    API_INT,
    APPS,
    Answer,
    Disk,
    Inspection,
    Lookup,
    Probe,
)
from bootmedic.core.model.logs import LogKind
from bootmedic.core.ssh.inspection import CONTAINERS, LOG_NAME

_LINE = re.compile(rb"^([a-z]+(?: [\w.:-]{1,300})?)([|>])(.*)\n", re.MULTILINE)
_NUMBER = r"([0-9]{1,18})"
_DF_ROW = re.compile(rf" {_NUMBER} +\d+ +{_NUMBER} +\S+ +(/[\w/.-]{{0,200}})$", re.M | re.ASCII)
_UNIT = re.compile(r"^\W{0,4}(\w[\w@:.\\-]{0,200}\.[a-z]+) ", re.MULTILINE | re.ASCII)
_FARTHEST_CLOCK = 10**10
_OUT_OF_TIME = ("124", "137")
_NAME_NOT_FOUND = "2"
# By curl's exit status. Any other says more about curl than about the network.
_ANSWERS = {
    "0": Answer.HTTP,
    "5": Answer.PROXY_FAILED,
    "6": Answer.NO_NAME,
    "7": Answer.REFUSED,
    **dict.fromkeys(("28", *_OUT_OF_TIME), Answer.TIMEOUT),
    **dict.fromkeys(("35", "52", "55", "56"), Answer.HUNG_UP),
}
_FROM_PROXY = re.compile(r"from proxy after CONNECT|CONNECT tunnel failed|Proxy CONNECT aborted")


class InspectionOutput:
    """Splits the script's output into its sections."""

    def __init__(self, output: bytes) -> None:
        pieces: defaultdict[str, list[bytes]] = defaultdict(list)
        for tag, mark, text in (line.groups() for line in _LINE.finditer(output)):
            pieces[tag.decode()].append(text + b"\n" if mark == b"|" else text)
        joined = {tag: b"".join(parts) for tag, parts in pieces.items()}
        # An unfinished line may end in half a secret, which the redactor would not know.
        self._parts = {tag: data[: data.rfind(b"\n") + 1] for tag, data in joined.items()}

    def logs(self) -> Iterator[tuple[str, LogKind, bytes]]:
        for tag, data in sorted(self._parts.items()):
            kind, _, name = tag.partition(" ")
            if data and LOG_NAME.fullmatch(name) and kind == "journal":
                yield name, LogKind.JOURNAL, data
            elif data and LOG_NAME.fullmatch(name) and kind == "container":
                yield CONTAINERS + name, LogKind.CONTAINER, data

    def inspection(self, host: Host, asked: datetime, answered: datetime) -> Inspection | None:
        """Build the record, if the script ran. The host read its clock between the two times."""
        clock = self._number("clock", "")
        if clock is None or clock > _FARTHEST_CLOCK:
            return None
        marks = self._text("is").split()
        memory = self._number("memory", "MemTotal: +")
        available = self._number("memory", "MemAvailable: +")
        return Inspection(
            host.name,
            host.role,
            cluster_host="cluster-host" in marks,
            bootstrapped="bootstrapped" in marks,
            uptime=self._number("uptime", ""),
            clock_offset=max(clock - answered.timestamp(), 0.0)
            + min(clock + 1 - asked.timestamp(), 0.0),
            clock_synchronised="synchronized: yes" in self._text("ntp"),
            addresses=_beyond_loopback(re.findall(r"inet6? ([^\s/]+)", self._text("addresses"))),
            lookups=tuple(self._lookups()),
            ports=tuple(self._probes("port")),
            registries=tuple(self._probes("registry")),
            proxied="proxied" in marks,
            disks=self._disks(),
            memory=memory and memory << 10,
            memory_available=available and available << 10,
            failed_units=tuple(_UNIT.findall(self._text("failed"))),
            etcd_addresses=_certificate_addresses(self._parts.get("etcd", b"")),
        )

    def _text(self, tag: str) -> str:
        return self._parts.get(tag, b"")[: 1 << 16].decode(errors="replace")

    def _number(self, tag: str, before: str) -> int | None:
        match = re.search(f"^{before}{_NUMBER}", self._text(tag), re.MULTILINE)
        return int(match[1]) if match else None

    def _results(self, kind: str) -> Iterator[tuple[str, str, str]]:
        """Yield the target, exit status and output of each probe of that kind."""
        for tag in sorted(self._parts):
            if tag.startswith(f"{kind} "):
                status, _, said = self._text(tag).partition("\n")
                yield tag.partition(" ")[2], status, said

    def _lookups(self) -> Iterator[Lookup]:
        for name, status, said in self._results("name"):
            found = tuple(dict.fromkeys(str(ip) for ip in map(parse_ip, said.split()) if ip))
            label = next((each for each in (API, API_INT, APPS) if name.startswith(f"{each}.")), "")
            if label and (found or status in (_NAME_NOT_FOUND, *_OUT_OF_TIME)):
                yield Lookup(label, found, timed_out=status in _OUT_OF_TIME)

    def _probes(self, kind: str) -> Iterator[Probe]:
        for target, status, said in self._results(kind):
            error = re.search(r"^curl: \(\d+\) (.*)", said, re.MULTILINE)
            if code := re.search(r"^status ([1-5][0-9][0-9])$", said, re.MULTILINE):
                yield Probe(target, Answer.HTTP, int(code[1]), f"HTTP {code[1]}")
            elif (answer := _ANSWERS.get(status)) not in (None, Answer.HTTP):
                answer = Answer.PROXY_FAILED if _FROM_PROXY.search(said) else _ANSWERS[status]
                yield Probe(target, answer, detail=error[1] if error else "no answer")

    def _disks(self) -> tuple[Disk, ...]:
        blocks, inodes = (
            {
                mount: (int(all_), int(free))
                for all_, free, mount in _DF_ROW.findall(self._text(tag))
            }
            for tag in ("blocks", "inodes")
        )
        return tuple(
            Disk(mount, size << 10, free << 10, *inodes.get(mount, (0, 0)))
            for mount, (size, free) in blocks.items()
            if size
        )


def _beyond_loopback(addresses: Iterable[str]) -> tuple[str, ...]:
    ips = (ip for ip in map(parse_ip, addresses) if ip and not (ip.is_loopback or ip.is_link_local))
    return tuple(dict.fromkeys(map(str, ips)))


def _certificate_addresses(pem: bytes) -> tuple[str, ...]:
    try:
        extensions = x509.load_pem_x509_certificate(pem).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (
        ValueError,
        x509.InvalidVersion,
        x509.ExtensionNotFound,
        x509.DuplicateExtension,
        x509.UnsupportedGeneralNameType,
    ):
        return ()
    return _beyond_loopback(map(str, names.get_values_for_type(x509.IPAddress)))
