"""Lays out the Keys page."""

from collections.abc import Sequence
from datetime import UTC, datetime

from PySide6.QtGui import QShowEvent

from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyringState, KeyStatus
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.model.status import Status
from bootmedic.core.text import printable
from bootmedic.core.wording import count, listing
from bootmedic.gui.keys.detail import KeyDetail
from bootmedic.gui.keys.dialogs import KeyDialogs
from bootmedic.gui.page import Page
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import PAGE_MARGINS, STRETCH, column, row
from bootmedic.gui.widgets.notice import Notice
from bootmedic.gui.widgets.table import Column, RecordTable
from bootmedic.gui.widgets.text import label

_NO_KEYS = "No keys were found. Import one, or choose its file."
_IN_MEMORY = "Imported keys and passphrases stay in memory, until you quit."


def _status(key: FoundKey) -> Status:
    now = datetime.now(UTC)
    if key.status is KeyStatus.UNUSABLE:
        return Status("status-bad", "bad", key.condition(now))
    if key.status is KeyStatus.READY and not key.certificate_lapsed(now):
        return Status("status-good", "good", key.condition(now))
    return Status("status-warning", "warn", key.condition(now))


def _opens(key: FoundKey) -> str:
    if key.origin is KeyOrigin.INSTALLER:
        return "Bootstrap host"
    return "This cluster" if key.matches else ""


def _name(key: FoundKey) -> str:
    return printable(key.public.comment or key.public.algorithm) if key.public else "unknown"


COLUMNS: tuple[Column[FoundKey], ...] = (
    Column("Key", _name, 21),
    Column("Opens", _opens, 13, order=lambda key: not key.matches),
    Column("State", lambda key: _status(key).word, 20, status=_status),
    Column("Kept in", lambda key: printable(key.place)),
    Column("Fingerprint", lambda key: key.fingerprint or "", 18, muted=True),
)


def _row_of(key: FoundKey) -> tuple[str, str | None]:
    return key.location, key.fingerprint


class KeysPage(Page):
    """Lists the keys that were found, which of them opens this cluster, and where each is."""

    manual_page = "reaching-hosts#keys"

    def __init__(self, session: Session, dialogs: KeyDialogs) -> None:
        super().__init__()
        self._session = session
        self._vault = session.case.keys.vault
        self._answers = dialogs.keyring
        self.table = RecordTable("Keys", COLUMNS, _row_of, _NO_KEYS)
        self.detail = KeyDetail(dialogs)
        self._tally = label(css_class="muted")
        self._retry = Button("Try again", self._answers.ask)
        self._cluster, self._keyring = Notice(), Notice(self._retry)
        heading = row(
            label("Keys", scale=1.45, bold=True),
            6,
            self._tally,
            STRETCH,
            Button("Choose a file…", dialogs.choose_key, "folder"),
            Button("Import…", dialogs.choose_import, "add"),
        )
        notices = row((self._cluster, 1), (self._keyring, 1), spacing=14)
        self.setLayout(
            column(heading, notices, (self.table, 1), self.detail, spacing=14, margins=PAGE_MARGINS)
        )
        self.table.selectionModel().currentRowChanged.connect(self._show_detail)
        self._answers.changed.connect(self._refresh)

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._vault.status.state is KeyringState.UNASKED:
            self._answers.ask()

    def _keys(self) -> Sequence[FoundKey]:
        """Return the case's keys. The snapshot's are redacted, and a button needs the true path."""
        return self._session.case.keys.found()

    def _refresh(self) -> None:
        keys = self._keys()
        self.table.records.set_records(keys)
        self._tally.setText(f"{count(len(keys), 'key')} found" if keys else "")
        self._cluster.say(*self._about_cluster(keys))
        self._keyring.say(*self._about_keyring())
        down = self._vault.status.state in (KeyringState.LOCKED, KeyringState.ABSENT)
        self._retry.setVisible(down and not self._answers.asking and self._vault.path is not None)
        self._show_detail()

    def _show_detail(self) -> None:
        key = self.table.current
        imported = key is not None and any(
            other.entry == key.fingerprint and other.status is KeyStatus.READY
            for other in self.table.records.shown
        )
        self.detail.show_key(key, datetime.now(UTC), imported=imported)

    def _about_cluster(self, keys: Sequence[FoundKey]) -> tuple[str, str, str]:
        wanted = self._session.diagnosis.snapshot.cluster.ssh_keys
        matching = sorted((k for k in keys if k.matches), key=lambda k: k.status != KeyStatus.READY)
        if wanted is None:
            return "card", "This cluster's key is not known", "The install config is missing."
        if not wanted:
            return "warn", "This cluster has no SSH key", "Its install config has no sshKey."
        if not matching:
            looked_for = listing([str(key) for key in wanted], joiner="or")
            return "bad", "No key opens this cluster", f"It was installed with {looked_for}."
        key = matching[0]
        if key.status is KeyStatus.READY:
            return "good", "You have this cluster's key", f"It is in {key.place}."
        why = key.detail or f"{key.location} needs its passphrase."
        return "warn", "This cluster's key is not ready", why

    def _about_keyring(self) -> tuple[str, str, str]:
        status, warning = self._vault.status, self._vault.warning
        if self._vault.path is None:
            return "card", "Your keyring is not used here", _IN_MEMORY
        if self._answers.asking or status.state is KeyringState.UNASKED:
            return "card", "Asking the system keyring…", "It may ask you to unlock it."
        if status.state is not KeyringState.READY:
            return "warn", status.cause.rstrip("."), f"{_IN_MEMORY} {status.next_step}"
        if warning:
            return "warn", "The vault needs attention", f"{warning.file} {warning.detail}."
        return "card", "The system keyring is ready", status.cause
