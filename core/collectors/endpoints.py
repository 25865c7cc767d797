"""Checks the cluster's API, machine config server and ingress from outside."""

from collections.abc import Iterator
from functools import partial

from bootmedic.core.collectors.facts import Fact, Facts, found
from bootmedic.core.collectors.files import files_in
from bootmedic.core.collectors.protocol import Collector, Context, is_live
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.observation import Endpoint
from bootmedic.core.routing.endpoints import check_endpoint, endpoints_of


def endpoints_in(facts: Facts) -> tuple[Endpoint, ...]:
    """Return each endpoint as last seen, or unchecked if the install has moved on since."""
    directory = files_in(facts).directory
    expected = endpoints_of(directory.cluster, directory.progress)
    return tuple(facts.get(Endpoint, endpoint) or endpoint for endpoint in expected)


def collect(context: Context, cancel: CancelToken) -> Iterator[Fact]:
    connections, directory = context.connections, context.directory
    with cancel.scope() as scope:
        check = partial(check_endpoint, connections, timeout=context.timeout, cancel=scope)
        pending = {
            spawn(partial(check, endpoint), "endpoint"): endpoint
            for endpoint in endpoints_of(directory.cluster, directory.progress)
        }
        while pending and not connections.replaced.done():
            scope.wait_any([*pending, connections.replaced])
            for done in [future for future in pending if future.done()]:
                yield found(done.result(), pending.pop(done))


COLLECTOR = Collector(
    "the cluster's endpoints",
    collect,
    applies=lambda context: is_live(context) and context.only_host is None,
    dials=True,
    interval=lambda context, intervals: intervals.service,
)
