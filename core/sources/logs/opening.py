"""Opens one file as the log that it is, or as the files that it holds."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bootmedic.core.model.logs import LogKind
from bootmedic.core.sources import names
from bootmedic.core.sources.logs import content, layout, naming, notes, streams
from bootmedic.core.sources.logs.content import Content
from bootmedic.core.sources.logs.journal_export import render_journal, render_json_journal
from bootmedic.core.sources.logs.layout import Place
from bootmedic.core.sources.logs.location import Form
from bootmedic.core.sources.logs.members import Member, UnpackLimits, all_members
from bootmedic.core.sources.logs.omissions import Reason
from bootmedic.core.sources.logs.service_records import render_record
from bootmedic.core.sources.logs.streams import Chunks

Report = Callable[[str, Exception], object]  # a path, and the damage found there

_KINDS = {
    Content.INSTALLER: LogKind.INSTALLER,
    Content.JOURNAL: LogKind.JOURNAL,
    Content.JOURNAL_EXPORT: LogKind.JOURNAL,
    Content.JOURNAL_JSON: LogKind.JOURNAL,
}
_RENDERERS = {Content.JOURNAL_EXPORT: render_journal, Content.JOURNAL_JSON: render_json_journal}
_REFUSED = {
    Content.EMPTY: Reason.EMPTY,
    Content.SECRET: Reason.NO_LOG,
    Content.BINARY: Reason.BINARY,
    Content.BINARY_JOURNAL: Reason.BINARY_JOURNAL,
    Content.ARCHIVE: Reason.MISNAMED_ARCHIVE,
    Content.OTHER_ARCHIVE: Reason.OTHER_ARCHIVE,
}


@dataclass(frozen=True, slots=True)
class OpenLog:
    """A log's content as plain text, ready to be read once."""

    place: Place
    chunks: Chunks
    as_stored: bool  # neither decompressed nor rendered
    certain: bool  # more than some text
    may_hold_prose: bool = False


def unpacked(file: Member, limits: UnpackLimits, depth: int, report: Report) -> Iterator[Member]:
    """Yield the file or, if it is named as an archive, all that it holds. Raises PastLimit."""
    if file.unread or not naming.is_archive(file.path):
        yield file
        return
    if layout.is_excluded(file.path):
        yield replace(file, unread=Reason.NO_LOG)
        return
    limits.enter(depth + 1)
    empty = True
    for member in all_members(file, limits, partial(report, file.path)):
        if not member.is_folder:
            empty, inner = False, replace(member, path=posixpath.join(file.path, member.path))
            yield from unpacked(inner, limits, depth + 1, report)
    if empty:
        yield replace(file, unread=Reason.EMPTY)


def place_of(file: Member, form: Form) -> Place | None:
    return layout.loose_place(file.path) if form is Form.ONE_LOG else layout.place(file.path)


def open_log(
    file: Member, place: Place, form: Form, limits: UnpackLimits, report: Report
) -> OpenLog | Reason:
    """Open a log, or return why it is not read. Raises PastLimit, also during the reading."""
    if file.unread:
        return file.unread
    damaged = partial(report, file.path)
    head, chunks = streams.peeked(streams.until_damage(file.chunks(), damaged), content.HEAD)
    as_stored = not streams.is_compressed(head)
    if not as_stored:
        chunks = limits.metered(streams.until_damage(streams.decompressed(chunks), damaged))
        head, chunks = streams.peeked(chunks, content.HEAD)
    found = content.examine(head) if place.loose else content.glance(head)
    if found is Content.BINARY and not (form is Form.ONE_LOG or _is_named_as_text(place)):
        return Reason.NO_LOG
    if found in _REFUSED and not (place.service and found is Content.EMPTY):
        return _REFUSED[found]
    if place.service or found in _RENDERERS:
        lines = render_record(place.service, chunks) if place.service else _RENDERERS[found](chunks)
        head, chunks = streams.peeked(filter(None, streams.until_damage(lines, damaged)), 1)
        if not head:
            return Reason.EMPTY
        as_stored = False
    if not place.loose:
        return OpenLog(place, chunks, as_stored, certain=True)

    name = place.name
    if form is not Form.ONE_LOG and (why_not := _why_no_log(file, place, found, form)):
        return why_not
    mixed = form is not Form.ONE_LOG and _may_hold_prose(file, place, found)
    if mixed and not notes.holds_log_lines(head):
        return Reason.NOTE
    named = naming.is_log(name) or (naming.is_text(name) and place.kind is not LogKind.OTHER)
    certain = named or found not in (Content.TEXT, Content.OUTPUT)
    if found is Content.INSTALLER or name.lstrip(".") == names.LOG.lstrip("."):
        place = replace(place, kind=LogKind.INSTALLER, title=name, host=None, role=None)
    elif place.kind is LogKind.OTHER:
        place = replace(place, kind=_KINDS.get(found, LogKind.OTHER))
    return OpenLog(place, chunks, as_stored and not mixed, certain, mixed)


def _is_surely_log(file: Member, place: Place, found: Content) -> bool:
    exported = f"/{names.OTHER_LOGS}/" in f"/{file.path}"
    return naming.is_log(place.name) or found in _RENDERERS or exported


def _may_hold_prose(file: Member, place: Place, found: Content) -> bool:
    """Return whether, going by its name, a person may have written the file."""
    if _is_surely_log(file, place, found) or naming.is_json(place.name):
        return False
    if naming.is_text(place.name):
        return naming.may_be_note(place.name)
    return naming.may_be_note(f"{naming.stem(place.name)}.txt")


def _is_named_as_text(place: Place) -> bool:
    return not place.loose or naming.is_log(place.name) or naming.is_text(place.name)


def _why_no_log(file: Member, place: Place, found: Content, form: Form) -> Reason | None:
    """Return why a text file that lies among others is not read, or None if it is a log."""
    name = place.name
    if _is_surely_log(file, place, found):
        return None
    if naming.is_json(name):  # a document may well begin with a time, or quote an error
        if not (naming.suggests_logs(name) or place.kind is LogKind.JOURNAL):
            return Reason.NO_LOG
        return Reason.NOTE if found in (Content.TEXT, Content.OUTPUT) else None
    if found not in (Content.TEXT, Content.OUTPUT):
        return None
    if not naming.is_text(name):
        return Reason.NOTE if found is Content.OUTPUT else Reason.NO_LOG
    redirected = not naming.may_be_note(name) and (
        form is not Form.INSTALL or place.kind is not LogKind.OTHER
    )
    return None if redirected or found is Content.OUTPUT else Reason.NOTE
