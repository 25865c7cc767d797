"""Checks etcd's disk and certificate on each host that runs it."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.check_results import FAILED, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    explains,
    inspected,
    logged,
    names,
    seen_on,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import Inspection
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

# etcd asks for 10 ms. Its histogram doubles at each step, and its own alert fires at half a second.
_SLOW_SECONDS, _CRIPPLING_SECONDS = 0.032, 0.5


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    if host.role is not Role.WORKER:
        yield check(host, "etcd-disk", _disk_result(host), "fsync")


def disk_slow(snapshot: Snapshot) -> Iterator[Finding]:
    if not (slow := [each for each in inspected(snapshot) if _disk_result(each)[0] is FAILED]):
        return
    crippled = [each for each in slow if (each.fsync_seconds or 0) > _CRIPPLING_SECONDS]
    yield Finding(
        "host-etcd-disk-slow",
        Area.HOST_RESOURCES,
        Concern.INSTALL,
        cause_if(stops_install(snapshot, crippled)),
        f"The disk of {listing(names(slow), 3)} is too slow for etcd",
        "etcd waits for the disk at every change. On a slow one it loses its leader, and the API "
        "times out. It needs 99 of 100 writes to take under 10 ms.",
        "Move the host to an SSD, or to storage that other machines do not crowd. The figure "
        "counts from etcd's start, so it improves only once etcd has restarted.",
        hosts=names(slow),
        evidence=tuple(seen_on(each, _disk_result(each)[1]) for each in slow[:4]),
        weight=6,
        recovery=Recovery.WAIT,
        checks=("etcd-disk",),
    )


def etcd_certificate_address(snapshot: Snapshot) -> Iterator[Finding]:
    moved = [
        each
        for each in inspected(snapshot)
        if each.etcd_addresses and each.addresses and not {*each.etcd_addresses} & {*each.addresses}
    ]
    if not moved:
        return
    rejected = logged(snapshot, "etcd-certificate-address")
    confirmed = rejected is not None and snapshot.progress.outcome is not Outcome.COMPLETE
    yield Finding(
        "etcd-certificate-address",
        Area.ETCD,
        Concern.INSTALL,
        cause_if(confirmed or explains(snapshot, moved, *HOST_PHASES)),
        f"etcd's certificate on {listing(names(moved), 3)} is for an address that it no longer has",
        "The certificate is bound to the address that the node had when it joined. From any other, "
        "etcd's peers and clients reject it with `tls: bad certificate`.",
        f"Give {moved[0].host} the address {moved[0].etcd_addresses[0]} back, with a DHCP "
        "reservation or a static address, and reboot it.",
        hosts=names(moved),
        evidence=tuple(
            seen_on(
                each,
                f"the peer certificate names {listing(each.etcd_addresses)}; "
                f"the host has {listing(each.addresses)}",
            )
            for each in moved
        ),
        weight=9,
        recovery=Recovery.WAIT,
    )


def _disk_result(host: Inspection) -> Result:
    if (seconds := host.fsync_seconds) is None:
        return UNKNOWN, "etcd does not answer on this host, or has written too little to tell."
    if seconds >= _SLOW_SECONDS:
        return FAILED, f"Over 1% of etcd's writes took more than {seconds * 1000:.0f} ms."
    return PASSED, f"99% of etcd's writes took at most {max(seconds * 2000, 1):.0f} ms."
