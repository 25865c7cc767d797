"""Tells bootmedic's own log what was opened and what is planned."""

import hashlib
import logging
import os

from bootmedic.core.case.options import Options
from bootmedic.core.crash import describe_system
from bootmedic.core.model.host import Role
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.own_log.scope import case_scope
from bootmedic.core.platforms.registry import cluster_summary
from bootmedic.core.routing.plan import RoutePlan
from bootmedic.core.sources.install_dir import InstallDirectory
from bootmedic.core.storage.store import Store

_log = logging.getLogger(__name__)


def case_id_of(directory: InstallDirectory, store: Store) -> str:
    """Return the mark of a case's lines. A directory's is the same in every run."""
    # Two archives, or two pasted texts, of one name may be two clusters.
    once = directory.location.archive
    identity = os.urandom(16) if once else os.fsencode(store.folder / directory.key)
    return hashlib.sha256(identity).hexdigest()[:12]


def log_opening(case_id: str, directory: InstallDirectory, options: Options) -> None:
    """Log what the case is. An option whose value may tell whose it is, is only named."""
    cluster, progress = directory.cluster, directory.progress
    given = [
        f"{name}={value}" if isinstance(value, bool | float) else name
        for name in Options.__slots__
        if (value := getattr(options, name)) != getattr(Options(), name)
    ]
    with case_scope(case_id):
        _log.info("%s", describe_system())
        _log.info("Opened %s (%s, %s)", cluster.title, cluster_summary(cluster), cluster.kind)
        _log.info("Install: %s at %s", progress.outcome, progress.phase)
        _log.info("Options: %s", ", ".join(given) or "none")
        for warning in directory.warnings:
            _log.debug("Not read: %s", warning)


def log_plan(mode: Mode, plan: RoutePlan) -> None:
    """Log the size of a new plan, and its jumps."""
    routes = sum(len(plan.routes(host.name)) for host in plan.hosts)
    _log.info("Planned: mode %s, hosts %d, routes %d", mode, len(plan.hosts), routes)
    for host in plan.hosts:
        for address in host.addresses if host.role is Role.JUMP else ():
            _log.info("Jump host %s at %s", host.name, address.address)
