"""Defines a piece of evidence: files that were made together, and so belong to one cluster."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.sources import names
from bootmedic.core.sources.cases.identity import Identity


class Kind(StrEnum):
    """The kinds of evidence, as they are named to the user."""

    INSTALL = "install directory"
    OWN_BUNDLE = "support bundle"
    LOG_BUNDLE = "log bundle"
    AGENT_GATHER = "agent-gather"
    MUST_GATHER = "must-gather"
    INSTALLERS_LOG = "installer's log"
    LOG = "log"

    @property
    def is_bundle(self) -> bool:
        return self in _LAYOUTS


_LAYOUTS = {
    Kind.OWN_BUNDLE: rf"{names.RECORDING}/",
    Kind.LOG_BUNDLE: r"(?:bootstrap|(?:control-plane|workers)/[^/]+)/"
    r"(?:journals|containers|pods|services|network|unit-status)/|rendered-assets/|unit-status/"
    r"|(?:serial|clusterapi)/[^/]+\.log$|resources/(?:nodes|cluster\w+|infrastructures?)\.json$",
    Kind.AGENT_GATHER: r"journal\.export$|etc/assisted/",
    Kind.MUST_GATHER: r"namespaces/|cluster-scoped-resources/|host_service_logs/"
    r"|nodes/[^/]+/[^/]+_logs_",
}
_LAYOUT = re.compile(f"/(?:{'|'.join(f'(?P<{k.name}>{each})' for k, each in _LAYOUTS.items())})")
# A single node's earlier bundle, or what one of a must-gather's images collected.
_PART = re.compile(r"/(log-bundle-bootstrap|(quay-io-|registry-|[^/]*-sha256-)[^/]*)$")


@dataclass(frozen=True, slots=True)
class Piece:
    """An install directory, a bundle or a loose log, and the cluster that it names."""

    path: str  # within what was opened; an archive counts as a folder
    kind: Kind
    identity: Identity

    @property
    def is_notable(self) -> bool:
        """Return False for a log that names no cluster, which any folder may hold."""
        return bool(self.identity.title) or self.kind not in (Kind.LOG, Kind.INSTALLERS_LOG)


def part_of(path: str) -> str:
    """Return the folder in which a file's layout begins, such as one image's in a must-gather."""
    return path[: max(found.start() - 1, 0)] if (found := _LAYOUT.search(f"/{path}")) else ""


def bundle_of(path: str) -> tuple[str, Kind, str] | None:
    """Return the top folder and kind of a file's bundle, and the file's path in it, if any."""
    if not (found := _LAYOUT.search(rooted := f"/{path}")):
        return None
    top = _PART.sub("", rooted[: found.start()])[1:]
    return top, Kind[str(found.lastgroup)], rooted[found.start() + 1 :]
