"""Lists what the bundle holds, and what it lacks."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from bootmedic.core.bundle.report.markup import badge, section, table, tag
from bootmedic.core.model.bundle import Manifest
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.model.status import Status
from bootmedic.core.wording import count, listing, size_label

_LEFT_OUT = Status("status-removed", "muted", "Left out")
_NOT_COLLECTED = Status("status-warning", "warn", "Not collected")
_UNREAD = Status("status-warning", "warn", "Not read in full")


def missing(manifest: Manifest, snapshot: Snapshot) -> Element:
    alike: defaultdict[tuple[bool, str, str], list[str]] = defaultdict(list)
    for each in manifest.missing:
        alike[each.by_choice, each.what, each.why].extend([each.host] if each.host else [])
    rows = [
        (what, badge(_LEFT_OUT if by_choice else _NOT_COLLECTED), listing(hosts, 8), why)
        for (by_choice, what, why), hosts in sorted(alike.items(), key=lambda item: item[0][0])
    ]
    rows += ((warning.file, badge(_UNREAD), "", warning.detail) for warning in snapshot.warnings)
    content = (
        table(("What", "State", "Hosts", "Why"), rows)
        if rows
        else tag("p", "Nothing: all that was asked for was collected.", css_class="muted")
    )
    return section("missing", "What is missing, and why", tag("div", content, css_class="card"))


def files(manifest: Manifest) -> Element | None:
    if not (members := manifest.members):
        return None
    totals = (
        count(len(members), "file"),
        size_label(sum(member.size for member in members)),
        count(sum(member.redactions for member in members), "redaction"),
    )
    rows = (
        (m.path, size_label(m.size), count(m.redactions, "redaction") if m.redactions else "")
        for m in members
    )
    listed = table(("File", "Size", "Redacted"), rows, "files")
    folded = tag("details", tag("summary", " · ".join(totals)), listed, css_class="card")
    return section("files", "Files", folded)
