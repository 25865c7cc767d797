"""Arranges a case's logs as a tree, and lists the hosts whose logs could be added."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bootmedic.core.model.finding import Severity
from bootmedic.core.model.host import Role, natural_order
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.model.snapshot import Snapshot

_GRAVEST_FIRST = (*Severity, None)


@dataclass
class Node:
    path: str
    name: str
    file: LogFile | None = None
    severity: Severity | None = None  # of the gravest finding at or under it
    children: list[Node] = field(default_factory=list)


def outline(files: Iterable[LogFile], marked: Mapping[str, Severity], wanted: str = "") -> Node:
    """Build the tree of logs that match all the `wanted` words, joining chains of folders."""
    words = wanted.lower().split()
    nodes = {"": Node("", "")}

    def node_at(path: str) -> Node:
        if path not in nodes:
            parent, _, name = path.rpartition("/")
            nodes[path] = Node(path, name)
            node_at(parent).children.append(nodes[path])
        return nodes[path]

    for file in files:
        if all(word in f"{file.id} {file.title}".lower() for word in words):
            node = node_at(file.id)
            node.file, node.severity = file, marked.get(file.id)
    return _tidied(nodes[""])


def _tidied(node: Node) -> Node:
    node.children = sorted(map(_tidied, node.children), key=_order)
    severities = (node.severity, *(child.severity for child in node.children))
    node.severity = min(severities, key=_GRAVEST_FIRST.index)
    if node.path and not node.file and len(node.children) == 1 and node.children[0].children:
        only = node.children[0]
        only.name = f"{node.name}/{only.name}"
        return only
    return node


def _order(node: Node) -> tuple[bool, object]:
    return not (node.file and node.file.kind is LogKind.INSTALLER), natural_order(node.name)


def host_named(snapshot: Snapshot, spelling: str | None) -> str | None:
    """Return the short name of the host that a log calls by any of its names or addresses."""
    for host in snapshot.hosts if spelling else ():
        if spelling in (host.name, host.full_name, *(each.address for each in host.addresses)):
            return host.name
    return None


def hosts_to_fetch(snapshot: Snapshot) -> list[str]:
    """List the hosts that answer, and whose logs have not been read from them."""
    spellings = {log.file.host for log in snapshot.logs if log.file.live}
    read = {host_named(snapshot, spelling) for spelling in spellings}
    return [
        name
        for name, (host, reach) in snapshot.rows.items()
        if not snapshot.recorded
        and reach.state.works
        and host.role is not Role.JUMP
        and name not in read
    ]
