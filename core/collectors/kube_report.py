"""Puts together what the cluster's API said and what bundles recorded of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bootmedic.core.collectors.facts import Facts
from bootmedic.core.collectors.files import InstallFiles, files_in
from bootmedic.core.collectors.logs import ResourceFile
from bootmedic.core.diagnosis.cluster_identity import described
from bootmedic.core.kube.dumps import latest
from bootmedic.core.kube.hosts import with_nodes
from bootmedic.core.kube.objects import Listing, report_of
from bootmedic.core.model.host import Host
from bootmedic.core.model.kube import KubeReport, Part, Unread
from bootmedic.core.model.progress import Outcome


@dataclass(frozen=True, slots=True)
class ApiAnswer:
    """The latest listing of each kind, what the last question left unread, and its route."""

    listings: tuple[Listing, ...] = ()
    unread: tuple[Unread, ...] = ()
    route: tuple[str, ...] | None = None


def kube_report(facts: Facts) -> KubeReport | None:
    """Return the report, in which a live answer outranks a recorded one."""
    return facts.derived(_assemble, ApiAnswer, ResourceFile, InstallFiles)


def with_cluster_nodes(facts: Facts, hosts: Sequence[Host], *, dials: bool) -> tuple[Host, ...]:
    """Add the cluster's nodes to the hosts. Those of a bundle only if nothing is ever dialled."""
    report, directory = kube_report(facts), files_in(facts).directory
    origin = report.origin(Part.NODES) if report else None
    destroyed = directory.progress.outcome is Outcome.DESTROYED
    if not (report and origin) or destroyed or (origin.log and dials):
        return tuple(hosts)
    return with_nodes(described(directory.cluster, report), hosts, report.nodes)


def _assemble(facts: Facts) -> KubeReport | None:
    answer = facts.get(ApiAnswer)
    dumps = [dump for file in facts.all(ResourceFile) for dump in file.dumps]
    if not (answer or dumps):
        return None
    answer = answer or ApiAnswer()
    live = {listing.origin.part: listing for listing in answer.listings}
    listings = latest(dumps, files_in(facts).directory.progress.started_at) | live
    damage = (dump.damage for dump in dumps if dump.damage and dump.damage.part not in live)
    return report_of(listings, (*answer.unread, *damage), answer.route)
