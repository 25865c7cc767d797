"""Logs in to the workers of a large cluster, once its API has said which are not ready."""

from collections.abc import Iterator

from bootmedic.core.collectors import cluster_api, ssh
from bootmedic.core.collectors.facts import Fact
from bootmedic.core.collectors.kube_report import kube_report
from bootmedic.core.collectors.protocol import Collector, Context, is_live
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.host import natural_order
from bootmedic.core.model.inspection import MOST_WORKERS
from bootmedic.core.model.kube import host_of_node


def collect(context: Context, cancel: CancelToken) -> Iterator[Fact]:
    """Log in to each that answered. Inspect those that are not ready first, then go by name."""
    hosts, reaches = context.network.results.rows(ssh.deferred_workers(context))
    answering = [
        host
        for host, reach in zip(hosts, reaches, strict=True)
        if reach.state.saw_banner and context.connections.may_log_in(host)
    ]
    report = kube_report(context.facts)
    nodes = report.nodes if report and answering else ()
    ready = {host.name for node in nodes if node.ready and (host := host_of_node(answering, node))}
    answering.sort(key=lambda host: (host.name in ready, natural_order(host.name)))
    chosen = {host.name for host in answering[:MOST_WORKERS]}
    with cancel.scope() as scope:
        visits = [
            ssh.start_visit(context, host, scope, inspect=host.name in chosen)
            for host in ssh.not_yet_visited(context, answering)
        ]
        yield from ssh.answers(context, visits, scope)
    context.network.host_keys.save()


COLLECTOR = Collector(
    "the workers",
    collect,
    applies=lambda context: is_live(context) and context.only_host is None,
    needs=(ssh.COLLECTOR, cluster_api.COLLECTOR),
    dials=True,
)
