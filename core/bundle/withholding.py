"""Removes from a snapshot what came from the files that the sender leaves out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatch

from bootmedic.core.bundle import layout
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.inspection import Inspection
from bootmedic.core.model.kube import LIVE_SOURCE
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.observation import HostReachability
from bootmedic.core.model.progress import RollCall
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.sources.logs.layout import place

_WHOLE_JOURNAL = "bootstrap/journals/journal.log.gz"
_OF_SSHD = (_WHOLE_JOURNAL, "bootstrap/journals/sshd.log")
_BOOTSTRAP_JOURNALS = ("bootstrap/journals/", "unit-status/")
_OF_A_HOST = re.compile(
    r"(?:(?:control-plane|workers|hosts)/(?P<node>[^/]+)/|bootstrap/)?(?P<kind>[^/]+)"
)
_NODES = re.compile(r"(?:^|/)nodes(?:/(?P<node>[^/]+))?\.(?:json|yaml)$")


def is_matched(path: str, patterns: Iterable[str]) -> bool:
    """Return whether a pattern names the file or a folder above it, ignoring a leading dot."""
    cores = (pattern.lstrip("./").rstrip("/") for pattern in patterns)
    return any(fnmatch(f"/{path}/", f"*/{core}/*") for core in cores)


def without_quotes(
    snapshot: Snapshot, left_out: Collection[str], kept: Collection[str]
) -> Snapshot:
    """Remove what the snapshot quotes from left-out files. The receiver rereads the others."""
    if not left_out:
        return snapshot
    snapshot = replace(
        snapshot,
        progress=replace(snapshot.progress, evidence=(), gather_failure=None, roll_call=RollCall()),
        logins=() if layout.LOGINS in left_out else snapshot.logins,
        makers_findings=snapshot.makers_findings  # a title may quote a log
        and tuple(replace(each, title=each.id) for each in snapshot.makers_findings),
    )
    snapshot = _without_journal(snapshot, left_out, kept)
    snapshot = _without_consoles(snapshot, kept)
    snapshot = _without_hosts_output(snapshot, left_out)
    snapshot = _without_objects(snapshot, left_out)
    return _without_inputs(snapshot, left_out)


def _without_journal(
    snapshot: Snapshot, left_out: Collection[str], kept: Collection[str]
) -> Snapshot:
    if (journal := snapshot.journal) is None:
        return snapshot
    if _WHOLE_JOURNAL not in kept or any(path in left_out for path in _OF_SSHD):
        journal = replace(journal, sshd=(), latest=())
    elif any(path.startswith(_BOOTSTRAP_JOURNALS) for path in left_out):
        journal = replace(journal, latest=())
    return replace(snapshot, journal=journal)


def _without_consoles(snapshot: Snapshot, kept: Collection[str]) -> Snapshot:
    if (cloud := snapshot.cloud) is None:
        return snapshot
    consoles = tuple(each for each in cloud.consoles if f"serial/{each.host}-serial.log" in kept)
    return replace(snapshot, cloud=replace(cloud, consoles=consoles))


def _without_hosts_output(snapshot: Snapshot, left_out: Collection[str]) -> Snapshot:
    """Remove what a host's checks printed, where a file that is left out holds the same."""
    kinds: defaultdict[str | None, set[str]] = defaultdict(set)  # by node; None is the bootstrap
    for found in filter(None, map(_OF_A_HOST.match, left_out)):
        kinds[found["node"]].add(found["kind"])
    inspections = (
        _withheld(each, kinds[each.host] | (kinds[None] if each.role is Role.BOOTSTRAP else set()))
        for each in snapshot.inspections
    )
    return replace(snapshot, inspections=tuple(inspections))


def _withheld(seen: Inspection, kinds: set[str]) -> Inspection:
    if kinds & {"network", "system"}:
        seen = replace(seen, transcripts=())
    if "failed-units.txt" in kinds:  # not read, or the check would pass
        seen = replace(_without_topic(seen, "units"), failed_units=(), units_read=False)
    if kinds & {"journals", "unit-status"}:
        units = tuple(replace(unit, last_line="") for unit in seen.starting_units)
        seen = replace(seen, starting_units=units)
    if "containers" in kinds:
        requests = seen.config_requests and replace(seen.config_requests, last_rejection="")
        seen = replace(_without_topic(seen, "requests"), config_requests=requests)
    return seen


def _without_topic(seen: Inspection, topic: str) -> Inspection:
    return replace(seen, transcripts=tuple(t for t in seen.transcripts if t.topic != topic))


def _without_objects(snapshot: Snapshot, left_out: Collection[str]) -> Snapshot:
    """Remove the cluster's objects, and each undialled host that only they told of."""
    objects = [p for p in left_out if (found := place(p)) and found.kind is LogKind.RESOURCE]
    if not objects:
        return snapshot
    nodes = {found["node"] for found in map(_NODES.search, objects) if found}

    def stays(host: Host, reach: HostReachability) -> bool:
        withheld = None in nodes or host.full_name in nodes  # None: the list of them all
        only_a_node = host.full_name and all(a.source == LIVE_SOURCE for a in host.addresses)
        return bool(reach.attempts) or not (withheld and only_a_node)

    rows = [row for row in snapshot.rows.values() if stays(*row)]
    return replace(
        snapshot,
        kube=None,
        hosts=tuple(host for host, _ in rows),
        reaches=tuple(reach for _, reach in rows),
    )


def _without_inputs(snapshot: Snapshot, left_out: Collection[str]) -> Snapshot:
    """Remove the inputs' facts, but for the name, platform and version, which every file tells."""
    cluster, config = snapshot.cluster, snapshot.config
    if layout.METADATA in left_out:
        cluster = replace(
            cluster, uuid=None, cloud_name=None, resource_group=None, service_endpoints=()
        )
    if layout.INSTALL_CONFIG in left_out:
        config, snapshot = None, replace(snapshot, agent_config=None)
        cluster = replace(
            cluster,
            machine_networks=(),
            ssh_keys=None,
            cloud_name=None,
            resource_group=None,
            api_floating_ip=None,
            ingress_floating_ip=None,
            service_endpoints=(),
        )
    return replace(snapshot, cluster=cluster, config=config)
