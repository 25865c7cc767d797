"""What the window needs before its first paint. Reading it imports nothing slow."""

import os
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from bootmedic.core.storage.document import Document


class Theme(Enum):
    """The window's colours."""

    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


@dataclass(frozen=True, slots=True)
class Preferences:
    """The settings that hold for every case."""

    read_only: bool = False  # every fix is given as instructions
    theme: Theme = Theme.SYSTEM
    terminal_text_percent: int = 100
    timeout: float | None = None  # for the window; --timeout outranks it


@dataclass(frozen=True, slots=True)
class LayoutPart:
    """The saved geometry of one widget."""

    name: str
    state: str  # as Qt saves it, in base64


@dataclass(frozen=True, slots=True)
class Layout:
    """The saved geometry of the window."""

    parts: tuple[LayoutPart, ...] = ()


@dataclass(frozen=True)
class PreferenceStore:
    """The part of the data folder that holds the preferences and the layout."""

    folder: Path

    @classmethod
    def of_user(cls) -> Self:
        chosen = os.environ.get("BOOTMEDIC_DATA_DIR")
        return cls(Path(chosen) if chosen else user_data_path("bootmedic", appauthor=False))

    def preferences(self) -> Document[Preferences]:
        safe = Preferences(read_only=True), "read-only is on, in case it was"
        return Document(
            self.folder / "preferences.json", Preferences, version=1, if_unreadable=safe
        )

    def layout(self) -> Document[Layout]:
        return Document(self.folder / "layout.json", Layout, version=1)
