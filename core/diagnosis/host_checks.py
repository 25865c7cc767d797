"""Finds faults in the results of the checks that were run on the hosts."""

import shlex
from collections.abc import Iterator

from bootmedic.core.diagnosis import host_checks_network as network
from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    explains,
    inspected,
    logged,
    names,
    seen_on,
    stalled_at,
)
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery, Severity
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import Disk, Inspection
from bootmedic.core.model.progress import Outcome, Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

_GIB = 1 << 30
_SKEW_SECONDS = 120
_LOW_DISK, _FULL_DISK = 0.10, 0.02  # below the first, the kubelet evicts pods
_LOW_MEMORY = 0.03
_TOO_LITTLE_MEMORY = 7 * _GIB  # under half of what the control plane asks for


def clock_skew(snapshot: Snapshot) -> Iterator[Finding]:
    hosts = inspected(snapshot)
    offsets = [each.clock_offset for each in hosts]
    apart = bool(hosts) and max(offsets) - min(offsets) > _SKEW_SECONDS
    limit = _SKEW_SECONDS / 2 if apart else _SKEW_SECONDS
    if not (off := [each for each in hosts if abs(each.clock_offset) > limit]):
        return
    invalid = [each for each in off if _outside_validity(snapshot, each)]
    blame_laptop = not apart and all(each.clock_synchronised for each in off)
    if blame_laptop:
        title = "This computer's clock differs from the hosts', which follow a time server"
    else:
        other = "the other hosts'" if apart and len(off) < len(hosts) else "this computer's"
        title = f"The clock of {listing(names(off), 3)} differs from {other}"
    yield Finding(
        "host-clock-skew",
        Area.CLOCK,
        Concern.INSTALL,
        cause_if(explains(snapshot, invalid, Phase.API, Phase.BOOTSTRAP)),
        title,
        "By that clock the install's certificates are not valid now."
        if invalid
        else "A host rejects a new certificate from a clock that is ahead of its own.",
        "Set this computer's clock: it dates the certificates that the installer makes."
        if blame_laptop
        else "Give every host a time server that it can reach, and keep hardware clocks in UTC.",
        hosts=names(off),
        evidence=tuple(seen_on(each, _clock_words(each)) for each in hosts),
        weight=8,
        recovery=Recovery.START_OVER if blame_laptop and invalid else Recovery.WAIT,
    )


def disk_full(snapshot: Snapshot) -> Iterator[Finding]:
    low = [(i, disk) for i in inspected(snapshot) for disk in i.disks if _room(disk) < _LOW_DISK]
    if not low:
        return
    full = [
        each
        for each, disk in low
        if _room(disk) < _FULL_DISK and (disk.free < _GIB or _room(disk) < disk.free / disk.size)
    ]
    hosts = names(each for each, _ in low)
    yield Finding(
        "host-disk-full",
        Area.HOST_RESOURCES,
        Concern.INSTALL,
        cause_if(_stops_install(snapshot, full)),
        f"The disk of {listing(hosts, 3)} is {'full' if full else 'nearly full'}",
        "Images cannot be pulled, the kubelet evicts pods, and etcd cannot write.",
        "Free some space or enlarge the disk. A host needs at least 100 GB.",
        hosts=hosts,
        evidence=tuple(
            seen_on(
                each,
                f"{disk.mount}: {_gib(disk.free)} of {_gib(disk.size)} free"
                + (f", {disk.free_inodes} of {disk.inodes} inodes" if disk.inodes else ""),
            )
            for each, disk in low[:4]
        ),
        command="sudo du -xh --max-depth=3 /var | sort -h | tail",
        weight=7,
        recovery=Recovery.WAIT,
    )


def memory_low(snapshot: Snapshot) -> Iterator[Finding]:
    hosts = inspected(snapshot)
    exhausted = [
        each
        for each in hosts
        if each.memory_available is not None
        and each.memory_available < (each.memory or 0) * _LOW_MEMORY
    ]
    small = [
        each
        for each in (hosts if stalled_at(snapshot) else ())
        if each.cluster_host
        and each.role is not Role.WORKER
        and 0 < (each.memory or 0) < _TOO_LITTLE_MEMORY
    ]
    if short := [each for each in hosts if each in exhausted or each in small]:
        yield Finding(
            "host-memory-low",
            Area.HOST_RESOURCES,
            Concern.INSTALL,
            cause_if(_stops_install(snapshot, [each for each in small if each in exhausted])),
            f"There is too little memory on {listing(names(short), 3)}",
            "The kernel kills processes when it runs out, often the API server or etcd.",
            "Give the bootstrap and control-plane hosts at least 16 GB, and workers 8 GB.",
            hosts=names(short),
            evidence=tuple(
                seen_on(i, f"{_gib(i.memory_available or 0)} of {_gib(i.memory or 0)} available")
                for i in short
            ),
            weight=6,
            recovery=Recovery.WAIT,
        )


def units_failed(snapshot: Snapshot) -> Iterator[Finding]:
    if not (hosts := [each for each in inspected(snapshot) if each.failed_units]):
        return
    units = list(dict.fromkeys(unit for each in hosts for unit in each.failed_units))
    yield Finding(
        "units-failed",
        Area.NONE,
        Concern.INSTALL,
        Severity.PROBLEM,
        f"{listing(units, 2)} failed on {listing(names(hosts), 3)}",
        "systemd has given up on each. Some units fail without harm to the install.",
        "Read why on the host.",
        hosts=names(hosts),
        evidence=tuple(seen_on(each, f"failed: {listing(each.failed_units, 8)}") for each in hosts),
        command=f"sudo journalctl -b -u {shlex.quote(units[0])}",
        weight=2,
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


def _stops_install(snapshot: Snapshot, hosts: list[Inspection]) -> bool:
    """Return whether the install stalled in a phase that needs one of these hosts."""
    phases = {Role.BOOTSTRAP: HOST_PHASES, Role.MASTER: HOST_PHASES[1:]}
    return any(explains(snapshot, [i], *phases.get(i.role, HOST_PHASES[2:])) for i in hosts)


def _outside_validity(snapshot: Snapshot, host: Inspection) -> bool:
    """Return whether certificates are valid by this computer's clock, but not by the host's."""
    if not (certificate := snapshot.config and snapshot.config.certificate):
        return False
    start, end = certificate.not_before.timestamp(), certificate.not_after.timestamp()
    now = snapshot.taken_at.timestamp()
    return now + host.clock_offset < start <= now or now <= end < now + host.clock_offset


def _clock_words(host: Inspection) -> str:
    seconds = round(abs(host.clock_offset))
    size, unit = next(
        (size, unit)
        for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
        if seconds >= 2 * size or size == 1
    )
    side = "ahead of" if host.clock_offset > 0 else "behind"
    state = f"is {count(round(seconds / size), unit)} {side}" if seconds else "agrees with"
    return f"its clock {state} this computer's"


def _room(disk: Disk) -> float:
    return min(disk.free / (disk.size or 1), disk.free_inodes / disk.inodes if disk.inodes else 1)


def _gib(size: int) -> str:
    return f"{size / _GIB:.1f} GiB"


RULES = (
    network.names_unresolved,
    network.load_balancer_fails,
    network.registry_unreachable,
    clock_skew,
    disk_full,
    memory_low,
    units_failed,
    etcd_certificate_address,
)
