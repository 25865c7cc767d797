"""Supplies the figures and manifests that repair a host's clock, disk or MTU."""

from urllib.parse import quote

import yaml

from bootmedic.core.diagnosis.checks.clock import wrong_clocks
from bootmedic.core.diagnosis.corroboration import inspected
from bootmedic.core.fixes.playbooks.topology import Owner, balancer_owner, flag, usable_ips
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import Attachment
from bootmedic.core.model.host import Role
from bootmedic.core.model.progress import Method, Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.platforms.traits import RootDisk
from bootmedic.core.wording import listing

_GIB = 1 << 30
_USUAL_DISK_GIB = 120
_OVERLAY_BYTES = 100  # that OVN-Kubernetes adds to each packet; OpenShift SDN adds fewer
_MTUS = range(1280 + _OVERLAY_BYTES, 65536)  # the pods must be left what IPv6 needs


def values(snapshot: Snapshot, finding: Finding) -> dict[str, str | None]:
    own = [each for each in snapshot.inspections if each.host in finding.hosts]
    in_memory = [each.host for each in own if each.live_iso]
    here = finding.id == "host-clock-skew" and wrong_clocks(snapshot)[1]
    mtu = _fitting_mtu(snapshot, finding)
    return {
        "clock_here": flag(here or finding.id == "cloud-rejects-request-time"),
        "clock_in_cloud": flag(balancer_owner(snapshot) is Owner.CLOUD),
        "clock_by_agent": flag(snapshot.progress.method in (Method.AGENT, Method.ASSISTED)),
        "time_server": _time_server(snapshot),
        "disk_in_memory": listing(in_memory),
        "disk_only_memory": flag(bool(own) and len(in_memory) == len(own)),
        "mtu_fitting": str(mtu or ""),
        "mtu_pods_running": flag(snapshot.progress.passed(Phase.BOOTSTRAP)),
        **_lossy_path(snapshot, finding),
    }


def chrony_for_masters(snapshot: Snapshot, finding: Finding) -> Attachment:
    return _chrony(snapshot, Role.MASTER)


def chrony_for_workers(snapshot: Snapshot, finding: Finding) -> Attachment:
    return _chrony(snapshot, Role.WORKER)


def larger_disks(snapshot: Snapshot, finding: Finding) -> Attachment | None:
    if not (setting := _disk_setting(snapshot)):
        return None
    own = [each for each in snapshot.inspections if each.host in finding.hosts]
    now = max((disk.size // _GIB for each in own for disk in each.disks), default=0)
    # Unmeasured, it may have had the usual size.
    size = max(2 * now, _USUAL_DISK_GIB) if now else 2 * _USUAL_DISK_GIB
    disk, field = setting.section, setting.size_field
    pools = {
        "controlPlane": _pool(snapshot, Role.MASTER, {disk: {field: size}}),
        "compute": [_pool(snapshot, Role.WORKER, {disk: {field: size}})],
    }
    return _yaml("disks.yaml", pools)


def faster_disks(snapshot: Snapshot, finding: Finding) -> Attachment | None:
    if not ((disk := _disk_setting(snapshot)) and disk.fast):
        return None
    settings = {disk.size_field: disk.fast_size or _USUAL_DISK_GIB, **disk.fast}
    pool = _pool(snapshot, Role.MASTER, {disk.section: settings})
    return _yaml("disks.yaml", {"controlPlane": pool})


def cluster_network(snapshot: Snapshot, finding: Finding) -> Attachment | None:
    if not (mtu := _fitting_mtu(snapshot, finding)):
        return None
    manifest = {
        "apiVersion": "operator.openshift.io/v1",
        "kind": "Network",
        "metadata": {"name": "cluster"},
        "spec": {"defaultNetwork": {"ovnKubernetesConfig": {"mtu": mtu - _OVERLAY_BYTES}}},
    }
    return _yaml("cluster-network-03-config.yml", manifest)


def _time_server(snapshot: Snapshot) -> str | None:
    """Return a time server that answers a host whose clock is right."""
    wrong = {each.host for each in wrong_clocks(snapshot)[0]}
    sound = (i for i in inspected(snapshot) if i.clock_synchronised and i.host not in wrong)
    answering = (each.address for i in sound for each in i.time_sources or () if each.reachable)
    return next(iter(usable_ips(answering)), None)


def _chrony(snapshot: Snapshot, role: Role) -> Attachment:
    settings = (
        f"server {_time_server(snapshot) or 'TIME-SERVER'} iburst\n"
        "driftfile /var/lib/chrony/drift\nmakestep 1.0 3\nrtcsync\n"
    )
    file = {
        "path": "/etc/chrony.conf",
        "mode": 0o644,
        "overwrite": True,
        "contents": {"source": f"data:,{quote(settings, safe='/:')}"},
    }
    name = f"99-{role}-chrony"
    manifest = {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": name, "labels": {"machineconfiguration.openshift.io/role": f"{role}"}},
        # The oldest version that every release from 4.6 takes.
        "spec": {"config": {"ignition": {"version": "3.1.0"}, "storage": {"files": [file]}}},
    }
    return _yaml(f"{name}.yaml", manifest)


def _disk_setting(snapshot: Snapshot) -> RootDisk | None:
    method = snapshot.progress.method
    disk = platform_named(snapshot.cluster.platform).root_disk
    return disk if method and method.provisions else None


def _pool(snapshot: Snapshot, role: Role, settings: object) -> dict[str, object]:
    return {"name": role.value, "platform": {snapshot.cluster.platform: settings}}


def _fitting_mtu(snapshot: Snapshot, finding: Finding) -> int | None:
    """Return an MTU that the hosts' links are known to carry."""
    logged = [each.text for each in finding.values if each.name == "mtu"]
    sizes = [int(each) for each in logged if each.isdecimal() and len(each) < 6] or [
        each.largest_passed or 0
        for host in inspected(snapshot)
        for each in host.packets
        if each.black_hole
    ]
    return min(sizes) if sizes and min(sizes) in _MTUS else None


def _lossy_path(snapshot: Snapshot, finding: Finding) -> dict[str, str | None]:
    """Return a ping that fails: from which host, to which address and with how much data."""
    holes = [
        (host, each)
        for host in inspected(snapshot)
        for each in host.packets
        if each.black_hole and usable_ips([each.address])
    ]
    holes.sort(key=lambda hole: hole[0].host not in finding.hosts)
    if not holes:
        logged = (each.text for each in finding.values if each.name == "address")
        return {"mtu_peer": next(iter(usable_ips(logged)), None)}
    host, sizes = holes[0]
    headers = 48 if ":" in sizes.address else 28
    return {
        "mtu_from": host.host,
        "mtu_peer": sizes.address,
        "mtu_link": str(sizes.link_mtu or ""),
        "mtu_passed": str(sizes.largest_passed),
        "mtu_lost": str(sizes.smallest_lost),
        "mtu_ping": str((sizes.smallest_lost or 0) - headers),
    }


def _yaml(name: str, document: object) -> Attachment:
    return Attachment(name, yaml.safe_dump(document, sort_keys=False, width=1000))
