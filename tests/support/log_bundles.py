"""Log bundles, agent-gathers and must-gathers, as maps of path to content.

They are modelled on upstream's scripts. None comes from a real install.
"""

import gzip
import io
import json
import stat
import tarfile
import zipfile
from dataclasses import dataclass

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.file_warning import Omission
from bootmedic.core.sources.locate import locate
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.locating.log_sources import find_sources
from tests.support.install_dirs import MASTER_0, START, encoded

BUNDLE = "log-bundle-20250102040000"
NO_ENTRIES = "-- Logs begin at Thu 2025-01-02 03:00:00 UTC. --\n-- No entries --\n"
CONTAINER_ID = "0123456789abcdef" * 4
IMAGE = f"quay-io-openshift-release-dev-ocp-v4-0-art-dev-sha256-{CONTAINER_ID}"
POD_LINE = "E0102 03:04:05.000000       1 main.go:10] it broke\n"
CONSOLE_LINE = "[    5.123456] ignition[700]: GET error: it broke\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  creationTimestamp: 2025-01-02T03:04:05Z\n"


def under(prefix, files):
    return {prefix + name: encoded(name, content) for name, content in files.items()}


def packed(form, files, links=(), times=None):
    """`form` is zip, tar or such as tar:gz. `links` are (name, target). `a/` is a folder."""
    out = io.BytesIO()
    if form == "zip":
        with zipfile.ZipFile(out, "w") as archive:
            for name, data in under("", files).items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
            for name, target in links:
                info = zipfile.ZipInfo(name)
                info.external_attr = (stat.S_IFLNK | 0o777) << 16
                archive.writestr(info, target)
        return out.getvalue()
    with tarfile.open(fileobj=out, mode=form.replace("tar", "w")) as archive:
        for name, data in under("", files).items():
            info = tarfile.TarInfo(name)
            info.size, info.mtime = len(data), (times or {}).get(name, 0)
            info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(data))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return out.getvalue()


def journal(*messages, unit="bootkube.sh", host="demo-bootstrap"):
    return "".join(f"Jan 02 03:04:05 {host} {unit}[2101]: {message}\n" for message in messages)


def record(phase, result=None, **fields):
    """One entry of a service's record."""
    outcome = {"result": result} if result else {}
    return {"timestamp": "2025-01-02T03:04:09Z", "phase": phase, **outcome, **fields}


def export_entry(message, **more):
    """One entry of a journal export. A value given as bytes is written as a binary field."""
    fields = {
        "__CURSOR": "s=1",
        "__REALTIME_TIMESTAMP": f"{START.timestamp():.0f}123456",
        "_HOSTNAME": "master-0",
        "SYSLOG_IDENTIFIER": "agent",
        "_PID": "7",
        "MESSAGE": message,
    } | more
    written = (
        name.encode() + b"\n" + len(value).to_bytes(8, "little") + value + b"\n"
        if isinstance(value, bytes)
        else f"{name}={value}\n".encode()
        for name, value in fields.items()
    )
    return b"".join(written) + b"\n"


def log_bundle(more=None):
    """Without its top folder."""
    failed = record("stage end", "failure", stage="pull-release-image", errorMessage="it broke")
    master = f"control-plane/{MASTER_0}"
    return {
        "gather.log": "Gathering bootstrap journals ...\n",
        "failed-units.txt": "* crio.service loaded failed failed\n",
        "unit-status/crio.service.txt": "Active: failed\n",
        "unit-status/crio.service.log": journal("it broke", unit="crio"),
        "bootstrap/services/release-image.json": [record("service start"), failed],
        "bootstrap/services/bootkube.json": [record("service start")],
        "bootstrap/journals/bootkube.log": journal("Starting etcd"),
        "bootstrap/journals/ironic.log": NO_ENTRIES,
        "bootstrap/journals/journal.log.gz": gzip.compress(journal("everything").encode()),
        f"bootstrap/containers/etcd-{CONTAINER_ID}.log": POD_LINE,
        f"bootstrap/containers/etcd-{CONTAINER_ID}.inspect": "{}",
        f"bootstrap/pods/mco-render-{CONTAINER_ID[:12]}.log": POD_LINE,
        "bootstrap/network/ip-addr.txt": "1: lo\n",
        "rendered-assets/openshift/master.ign": {"ignition": {}},
        "rendered-assets/openshift/render.log": POD_LINE,
        "resources/nodes.json": {"items": []},
        "resources/csr.json": b"",
        "resources/secrets.json": {"items": [{"kind": "Secret"}]},
        "resources/secrets-names.txt": "pull-secret\n",
        f"{master}/journals/kubelet.log": journal("node not found", unit="kubelet", host="m0"),
        f"{master}/failed-units.txt": "0 loaded units listed.\n",
        "serial/demo-x7k2p-master-1-serial.log": CONSOLE_LINE,
        "clusterapi/Secret-openshift-cluster-api-guests-demo.yaml": SECRET,
        "clusterapi/etcd.log": POD_LINE,
    } | (more or {})


def packed_bundle(more=None, top=BUNDLE):
    return packed("tar:gz", under(f"{top}/", log_bundle(more)))


def agent_gather(*messages):
    files = {
        "journal.export": b"".join(map(export_entry, messages or ["it broke"])),
        "etc/assisted/manifests/pull-secret.yaml": SECRET,
        "etc/assisted/agent-config.yaml": {"rendezvousIP": MASTER_0},
        "ipaddr": "1: lo\n",
        "postgresql/hosts-status": "insufficient\n",
    }
    return under("agent-gather/", files)


def must_gather(more=None):
    objects = "cluster-scoped-resources"
    files = {
        "timestamp": "2025-01-02 03:04:05.123 +0000 UTC m=+0.1\n",
        "namespaces/openshift-etcd/pods/etcd-0/etcd/etcd/logs/current.log": POD_LINE,
        "namespaces/openshift-etcd/pods/etcd-0/etcd/etcd/logs/previous.log": b"",
        "namespaces/openshift-etcd/pods/etcd-0/etcd-0.yaml": {"kind": "Pod"},
        "namespaces/openshift-etcd/core/secrets.yaml": SECRET,
        "host_service_logs/masters/kubelet_service.log": journal("it broke", unit="kubelet"),
        "nodes/worker-0/worker-0_logs_kubelet.gz": gzip.compress(journal("it broke").encode()),
        "audit_logs/kube-apiserver/audit.log": json.dumps({"kind": "Event"}),
        f"{objects}/core/nodes/worker-0.yaml": {"kind": "Node"},
        f"{objects}/config.openshift.io/clusteroperators.yaml": {"items": []},
        f"{objects}/config.openshift.io/clusterversions/version.yaml": {"kind": "ClusterVersion"},
        f"{objects}/config.openshift.io/proxies.yaml": {"items": []},
        f"{objects}/certificates.k8s.io/certificatesigningrequests/csr-1.yaml": {"spec": {}},
    } | (more or {})
    return under(f"must-gather.local.123/{IMAGE}/", files)


@dataclass
class Found:
    files: dict
    texts: dict
    omitted: list

    @property
    def warnings(self):
        """The losses."""
        return [each for each in self.omitted if not each.by_choice]

    @property
    def passed_over(self):
        return {each.file for each in self.omitted if each.kind is Omission.PASSED_OVER}


def found_in(where, since=None):
    """Every log at a path or location, by id."""
    location = where if isinstance(where, Location) else locate(str(where), CancelToken())
    found = Found({}, {}, [])
    for source in find_sources(location, since, CancelToken()):
        for file, stream in source.logs(found.omitted.append, CancelToken()):
            assert file.id not in found.files
            found.files[file.id], found.texts[file.id] = file, stream.read()
    return found
