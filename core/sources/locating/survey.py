"""Takes a first look at the files: whether there are logs, and which is the installer's."""

import posixpath
from contextlib import suppress
from itertools import takewhile

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.logs import LogKind
from bootmedic.core.sources import names
from bootmedic.core.sources.cases.evidence_index import EvidenceIndex
from bootmedic.core.sources.logs import layout, naming, streams
from bootmedic.core.sources.logs.location import (
    Form,
    LogLocation,
    file_in,
    files_under,
    in_install_directory,
)
from bootmedic.core.sources.logs.members import Member, PastLimit, UnpackLimits
from bootmedic.core.sources.logs.omissions import Reason
from bootmedic.core.sources.logs.opening import OpenLog, open_log, place_of, unpacked
from bootmedic.core.sources.secrets import secrets_of_member
from bootmedic.core.sources.tree import listing

_SAMPLE = 1 << 16
_OPEN_A_LOG = "Open an install directory, a log bundle, a folder of logs or one log."
_REFUSALS = {
    Reason.BINARY: "is not a zip or tar archive, and not text",
    Reason.NO_LOG: "holds keys or credentials, not a log",
}


class Survey:
    """Collects where the logs are, and the secrets of any install files among them."""

    def __init__(self, form: Form, index: EvidenceIndex | None = None) -> None:
        self.add_to_index = index.note if index else lambda file: file
        self.found_logs = False
        self.secrets: set[str] = set()  # of the install files that lie among the logs
        self._form = form
        self._folders: set[tuple[str, ...]] = set()
        self._installers: list[Member] = []

    @property
    def top(self) -> tuple[str, ...]:
        """Return the folders that every log is in."""
        levels = (set(level) for level in zip(*self._folders, strict=False))
        return tuple(level.pop() for level in takewhile(lambda level: len(level) == 1, levels))

    def installers_log(self, where: LogLocation) -> Member | None:
        """Pick the installer's log: the install's own, else by its name, else the newest."""
        own = posixpath.join(where.install or "", names.LOG)
        return max(
            (log for log in self._installers if where.belongs(log.path)),
            key=lambda log: (log.path == own, names.LOG[1:] in log.path, log.modified, log.size),
            default=None,
        )

    def inspect(self, file: Member, limits: UnpackLimits, depth: int = 0) -> None:
        """Survey a file and its contents, leaving damage for later. Raises PastLimit."""
        readable = (each for each in unpacked(file, limits, depth, _ignore) if not each.unread)
        for member in map(self.add_to_index, readable):
            if (place := place_of(member, self._form)) is None:
                self.secrets |= secrets_of_member(member, limits.cancel)
                continue
            if not place.loose:
                self.note_logs_in(place.folders)
                continue
            log = open_log(member, place, self._form, limits, _ignore)
            if isinstance(log, OpenLog):
                self.note(member, log)
            elif log is Reason.BINARY_JOURNAL or (
                log is Reason.OTHER_ARCHIVE and naming.suggests_logs(place.name)
            ):
                self.found_logs = True  # so that the case opens, and says what to do with it

    def note(self, file: Member, log: OpenLog) -> None:
        self.found_logs |= log.certain
        self._folders.add(log.place.folders)
        if log.place.kind is LogKind.INSTALLER:
            self._installers.append(file)

    def note_logs_in(self, folders: tuple[str, ...]) -> None:
        self.found_logs = True
        self._folders.add(folders)


def survey_folder(
    where: LogLocation, cancel: CancelToken, index: EvidenceIndex | None = None
) -> Survey:
    survey, tree = Survey(where.form, index), where.tree
    if where.form is Form.INSTALL:
        files = (file_in(tree, "", entry) for entry in in_install_directory(listing(tree)))
    else:
        files = (file for file in files_under(tree, "", _ignore, cancel))
    for file in files:
        name = posixpath.basename(file.path)
        if file.is_folder and not (naming.is_bundle(name) or name == names.CLUSTER_API):
            continue  # only the reading tells what is in it
        # Elsewhere an archive may hold an install, whose secrets must be learnt.
        gathered = where.form is Form.INSTALL and naming.is_archive(name)
        if file.is_folder or (gathered and naming.is_bundle(name)):
            survey.note_logs_in(layout.tidy(file.path.split("/")))  # its name is enough
            survey.add_to_index(file)
        else:
            if naming.is_archive(name) and naming.is_bundle(name):  # even a damaged one
                survey.note_logs_in(layout.tidy(file.path.split("/")))
            with suppress(PastLimit):  # here that is only a warning
                survey.inspect(file, UnpackLimits(file.path, file.size, cancel))
    return survey


def check_single_log(file: Member, label: str, limits: UnpackLimits) -> Survey:
    """Survey a file that was opened by itself. Raises UnusableInput if it is no log."""
    errors: list[Exception] = []
    place = layout.loose_place(file.path)
    log = open_log(file, place, Form.ONE_LOG, limits, lambda _, error: errors.append(error))
    if isinstance(log, OpenLog) and naming.is_private(file.path) and not log.certain:
        log = Reason.NO_LOG
    if isinstance(log, Reason):
        if errors:
            raise UnusableInput(
                f"{label} is damaged or incomplete.", "Ask for it to be sent again."
            )
        raise UnusableInput(f"{label} {_REFUSALS.get(log, log.detail)}.", _OPEN_A_LOG)
    if not log.as_stored and _starts_like_a_bomb(file):
        for _ in log.chunks:  # until a limit is reached
            pass
    survey = Survey(Form.ONE_LOG)
    survey.note(file, log)
    return survey


def _starts_like_a_bomb(file: Member) -> bool:
    """Return whether the file's start unpacks a hundredfold, as no real log does."""
    sample = streams.peeked(file.chunks(), _SAMPLE)[0]
    plain = streams.until_damage(streams.decompressed(iter([sample])), _ignore)
    size = 0
    return any((size := size + len(chunk)) > len(sample) * 100 for chunk in plain)


def _ignore(*_: object) -> None:
    pass
