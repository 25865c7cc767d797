"""Says that the case is a bundle's recording."""

from PySide6.QtWidgets import QFrame

from bootmedic.core.bundle.report.words import clipped, moment
from bootmedic.core.model.bundle import Manifest
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.text import printable
from bootmedic.core.wording import listing
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import TOP, column, row
from bootmedic.gui.widgets.text import Prose

_LONGEST_DESCRIPTION = 1200
_MOST_MISSING = 4


class RecordingCard(QFrame):
    """Says when the bundle was made, what its sender wrote, and what it lacks."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self.setAccessibleName("About this recording")
        self.title, self.description, self.lacks = (
            Prose(bold=True),
            Prose(),
            Prose(css_class="muted"),
        )
        words = column(self.title, self.description, self.lacks, spacing=4)
        glyph = Glyph("archive", "accent")
        self.setLayout(row((glyph, TOP), (words, 1), spacing=12, margins=(18, 11, 18, 11)))
        self.hide()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.setVisible(snapshot.recorded)
        manifest = snapshot.manifest
        parts = [f"A recording of {moment(snapshot.taken_at)}: nothing here is live"]
        if manifest and manifest.case_number:
            parts.append(f"case {manifest.case_number}")
        if manifest and manifest.obfuscated:
            parts.append("names and addresses are aliases")
        self.title.set(printable(" · ".join(parts)))
        for prose, text in (
            (self.description, manifest.description if manifest else ""),
            (self.lacks, _lacks(manifest) if manifest else ""),
        ):
            prose.set(clipped(printable(text), _LONGEST_DESCRIPTION))
            prose.setVisible(bool(text))


def _lacks(manifest: Manifest) -> str:
    failed = manifest.shortfall
    return (
        f"Not collected: {listing(failed, _MOST_MISSING)}. report.html says why." if failed else ""
    )
