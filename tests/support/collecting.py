"""Runs single collectors of a case."""

import io

from bootmedic.core.collectors import cloud, cluster_api
from bootmedic.core.collectors.facts import found
from bootmedic.core.collectors.kube_report import with_cluster_nodes
from bootmedic.core.collectors.logs import ResourceFile
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube.dumps import read_dumps
from bootmedic.core.model.logs import LogFile, LogKind


def ask_api(case, cancel=None):
    case.refresh([cluster_api.COLLECTOR], cancel or CancelToken())
    return case.snapshot().kube


def cluster_nodes(case, hosts=(), dials=True):
    return with_cluster_nodes(case.scheduler.facts, hosts, dials=dials)


def take_resource(case, name, content):
    """As if the case's logs held that file of cluster objects."""
    dumps = read_dumps(LogFile(name, name, LogKind.RESOURCE), io.BytesIO(content))
    case.scheduler.record(found(ResourceFile(name, tuple(dumps)), name))


def replace_collect(monkeypatch, collector, collect):
    monkeypatch.setitem(vars(collector), "collect", collect)


def ask_cloud(case):
    case.refresh([cloud.COLLECTOR], CancelToken())
    return case.snapshot().cloud


def probe(case, host):
    case.connections.start_probe(host, CancelToken()).result()
