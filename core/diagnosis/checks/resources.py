"""Checks each host's disk space and memory."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.check_results import FAILED, NOT_RUN, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.corroboration import (
    cause_if,
    inspected,
    names,
    seen_on,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import Disk, Inspection
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_GIB = 1 << 30
_LOW_DISK, _FULL_DISK = 0.10, 0.02  # below the first, the kubelet evicts pods
_LOW_MEMORY = 0.03
_TOO_LITTLE_MEMORY = 7 * _GIB  # under half of what the control plane asks for


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    disk: Result = UNKNOWN, NOT_RUN
    if fullest := min(host.disks, key=_room, default=None):
        disk = FAILED if _room(fullest) < _LOW_DISK else PASSED, f"{_disk_words(fullest)}."
    yield check(host, "disk", disk, "blocks", "inodes")
    memory: Result = UNKNOWN, NOT_RUN
    if host.memory:
        short = _is_exhausted(host) or _is_small(host)
        memory = FAILED if short else PASSED, f"{_memory_words(host)}."
    yield check(host, "memory", memory, "memory")


def has_full_disk(host: Inspection) -> bool:
    return any(
        _room(disk) < _FULL_DISK and (disk.free < _GIB or _room(disk) < disk.free / disk.size)
        for disk in host.disks
    )


def disk_full(snapshot: Snapshot) -> Iterator[Finding]:
    low = [(i, disk) for i in inspected(snapshot) for disk in i.disks if _room(disk) < _LOW_DISK]
    if not low:
        return
    full = [each for each, _ in low if has_full_disk(each)]
    hosts = names(each for each, _ in low)
    in_memory = names(each for each, _ in low if each.live_iso)
    advice = ["Free some space or enlarge the disk. A host needs at least 100 GB."]
    if in_memory:
        advice = advice if len(in_memory) < len(hosts) else []
        advice.append(
            f"Give {listing(in_memory, 3)} more memory, at least 16 GB: a host that runs from the "
            "live ISO keeps /var in memory, so a larger disk does not help."
        )
    state = "full" if names(full) == hosts else "full or nearly so" if full else "nearly full"
    yield Finding(
        "host-disk-full",
        Area.HOST_RESOURCES,
        Concern.INSTALL,
        cause_if(stops_install(snapshot, full)),
        f"{'/var on' if in_memory == hosts else 'The disk of'} {listing(hosts, 3)} is {state}",
        "Images cannot be pulled, the kubelet evicts pods, and etcd cannot write.",
        " ".join(advice),
        hosts=hosts,
        evidence=tuple(seen_on(each, _disk_words(disk)) for each, disk in low[:4]),
        command="sudo du -xh --max-depth=3 /var | sort -h | tail",
        weight=7,
        recovery=Recovery.WAIT,
        checks=("disk",),
    )


def memory_low(snapshot: Snapshot) -> Iterator[Finding]:
    stalled = stalled_at(snapshot)
    short = [i for i in inspected(snapshot) if _is_exhausted(i) or (stalled and _is_small(i))]
    if short:
        yield Finding(
            "host-memory-low",
            Area.HOST_RESOURCES,
            Concern.INSTALL,
            cause_if(
                stops_install(snapshot, [i for i in short if _is_small(i) and _is_exhausted(i)])
            ),
            f"There is too little memory on {listing(names(short), 3)}",
            "The kernel kills processes when it runs out, often the API server or etcd.",
            "Give the bootstrap and control-plane hosts at least 16 GB, and workers 8 GB.",
            hosts=names(short),
            evidence=tuple(seen_on(each, _memory_words(each)) for each in short[:4]),
            weight=6,
            recovery=Recovery.WAIT,
            checks=("memory",),
        )


def _is_exhausted(host: Inspection) -> bool:
    available = host.memory_available
    return available is not None and available < (host.memory or 0) * _LOW_MEMORY


def _is_small(host: Inspection) -> bool:
    control_plane = host.cluster_host and host.role is not Role.WORKER
    return control_plane and 0 < (host.memory or 0) < _TOO_LITTLE_MEMORY


def _room(disk: Disk) -> float:
    return min(disk.free / (disk.size or 1), disk.free_inodes / disk.inodes if disk.inodes else 1)


def _disk_words(disk: Disk) -> str:
    few_inodes = disk.free_inodes < disk.inodes * _LOW_DISK
    inodes = f", but only {disk.free_inodes} of {disk.inodes} inodes" if few_inodes else ""
    return f"{disk.mount}: {_size(disk.free)} of {_size(disk.size)} free{inodes}"


def _memory_words(host: Inspection) -> str:
    return f"{_size(host.memory_available or 0)} of {_size(host.memory or 0)} available"


def _size(size: int) -> str:
    return f"{size / _GIB:.1f} GiB" if size >= _GIB else f"{size >> 20} MiB"
