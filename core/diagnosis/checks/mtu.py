"""Finds paths that lose large packets without a word."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.check_results import FAILED, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.corroboration import (
    cause_if,
    common_host,
    inspected,
    names,
    seen_on,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.inspection import API, LOCAL, Answer, Inspection, PacketSizes, Probe
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_SMALLEST_REAL_MTU = 1200  # a lower limit is more likely a firewall's rule against large pings


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    stalled = _stalled(host)
    topics = [f"port {each.target}" if each in host.ports else "registry" for each in stalled]
    yield check(host, "mtu", _result(snapshot, host), "packets", *topics)


def explains(host: Inspection, probe: Probe) -> bool:
    """Return whether lost large packets are why the request failed."""
    sizes = _sizes_to(host, probe)
    all_sizes_pass = sizes is not None and sizes.largest_passed == sizes.link_mtu
    return probe.answer is Answer.STALLED and not all_sizes_pass


def large_packets_lost(snapshot: Snapshot) -> Iterator[Finding]:
    hosts = inspected(snapshot)
    if not (failing := [each for each in hosts if _failures(snapshot, each)]):
        return
    stalling = [each for each in failing if _stalled(each)]
    holes = [(each, sizes) for each in failing for sizes in each.packets if sizes.black_hole]
    lossy = {(each.host, sizes.target) for each, sizes in holes}
    sound = {(each.host, s.target) for each in hosts for s in each.packets if not s.smallest_lost}
    culprit = None if stalling else common_host(lossy, sound)
    affected = (culprit,) if culprit else names(failing)
    sure = [each for each, s in holes if (s.largest_passed or 0) >= _SMALLEST_REAL_MTU]
    sure = [each for each in sure if _has_hole_to_peer(each)]
    sure += (each for each in stalling if any(_is_needed(snapshot, p) for p in _stalled(each)))
    largest = min((sizes.largest_passed or 0 for _, sizes in holes), default=0)
    if others := [each.host for each in hosts if each.host not in affected]:
        where = f"It does not affect {listing(others, 3)}, so look at the others' links first."
    else:
        where = "It affects every host that was checked, so look at the network between them."
    yield Finding(
        "mtu-black-hole",
        Area.NETWORK_PATH,
        Concern.INSTALL,
        cause_if(stops_install(snapshot, sure)),
        f"Large packets are lost on the way to or from {listing(affected, 3)}: an MTU mismatch",
        "Connections open, and then hang as soon as they carry a certificate or other data. "
        + (
            f"Packets of {largest} bytes still get through. "
            if largest
            else "Pings could not confirm it, and a firewall that inspects TLS can look the same. "
        )
        + where,
        "Give the hosts' interfaces, the switches and any tunnel on the way the same MTU, or set "
        "the hosts' MTU to the smallest on the way. Let ICMP's \"fragmentation needed\" through.",
        hosts=affected,
        evidence=tuple(seen_on(each, _failures(snapshot, each)[0]) for each in failing[:4]),
        weight=9,
        recovery=Recovery.WAIT,
        checks=("mtu",),
    )


def _result(snapshot: Snapshot, host: Inspection) -> Result:
    if failures := _failures(snapshot, host):
        return FAILED, f"{'; '.join(failures[:3])}."
    if full := [each for each in host.packets if each.largest_passed == each.link_mtu]:
        size = min(each.link_mtu for each in full)
        return PASSED, f"Packets of {size} bytes reach {listing([p.target for p in full])}."
    for probe in (*host.ports, *host.registries):
        local = probe.target.startswith(LOCAL) or probe.address in host.addresses
        if probe.answer is Answer.HTTP and not local:
            name = _name(snapshot, host, probe)
            return PASSED, f"TLS with {name} works, and that takes large packets."
    return UNKNOWN, "No other machine answered a ping or a TLS request."


def _failures(snapshot: Snapshot, host: Inspection) -> list[str]:
    stalled = _stalled(host)
    words = []
    for probe in stalled:
        sizes = _sizes_to(host, probe)
        pings = f", and {_limit(sizes)}" if sizes and sizes.black_hole else ""
        words.append(f"{_name(snapshot, host, probe)}: TCP connects, but TLS stalls{pings}")
    told = {probe.target for probe in stalled}
    holes = (each for each in host.packets if each.black_hole and each.target not in told)
    return [*words, *(f"{each.target} at {each.address}: {_limit(each)}" for each in holes)]


def _stalled(host: Inspection) -> list[Probe]:
    """Return the requests that stalled, those to api-int first."""
    probes = (*reversed(host.ports), *host.registries)
    stalled = [each for each in probes if explains(host, each) and LOCAL not in each.target]
    return sorted(stalled, key=lambda each: each.target.startswith(f"{API}:"))


def _is_needed(snapshot: Snapshot, probe: Probe) -> bool:
    """Return whether the install depends on this path. Hosts hardly use the API's public name."""
    return not probe.target.startswith(f"{API}:") or snapshot.progress.phase is Phase.API


def _has_hole_to_peer(host: Inspection) -> bool:
    peers = {each.peer for each in host.peers}
    return any(each.black_hole and each.target in peers for each in host.packets)


def _sizes_to(host: Inspection, probe: Probe) -> PacketSizes | None:
    return next((each for each in host.packets if each.target == probe.target), None)


def _limit(sizes: PacketSizes) -> str:
    return f"pings of {sizes.largest_passed} bytes come back but not of {sizes.smallest_lost}"


def _name(snapshot: Snapshot, host: Inspection, probe: Probe) -> str:
    label, _, port = probe.target.partition(":")
    return f"{label}.{snapshot.cluster.domain}:{port}" if probe in host.ports else probe.target
