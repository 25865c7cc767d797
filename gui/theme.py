"""Defines colours and fonts. Text has a contrast of at least 4.5:1 in both themes."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from bootmedic import resources
from bootmedic.core.storage.preferences import Preferences, Theme


@dataclass(frozen=True)
class Colours:
    """The named colours of one theme."""

    canvas: str
    surface: str
    sidebar: str
    inset: str
    hover: str
    selected: str
    line: str
    outline: str
    text: str
    muted: str
    accent: str
    accent_hover: str
    on_accent: str
    good: str
    good_wash: str
    good_line: str
    warn: str
    warn_wash: str
    warn_line: str
    bad: str
    bad_wash: str
    bad_line: str


# fmt: off
LIGHT = Colours(
    canvas="#f6f7f9", surface="#ffffff", sidebar="#eef0f4", inset="#f1f3f6", hover="#e4e8ee",
    selected="#dfe9fc", line="#dfe3e9", outline="#c2c9d3", text="#1a2029", muted="#586272",
    accent="#1f59c7", accent_hover="#194aa8", on_accent="#ffffff",
    good="#16753f", good_wash="#ebf7ef", good_line="#bfe3cb",
    warn="#935a00", warn_wash="#fff7e6", warn_line="#f0d9a6",
    bad="#bf2a2a", bad_wash="#fdf0ef", bad_line="#f3c7c3",
)
DARK = Colours(
    canvas="#14171c", surface="#1d2128", sidebar="#191c22", inset="#262b34", hover="#2b313b",
    selected="#22344f", line="#2e343e", outline="#49525f", text="#e7eaef", muted="#a1aab8",
    accent="#7fb0ff", accent_hover="#9cc2ff", on_accent="#0d1726",
    good="#5ecb8b", good_wash="#16271e", good_line="#27503a",
    warn="#eab453", warn_wash="#2b2415", warn_line="#574621",
    bad="#ff8a84", bad_wash="#2e1c1d", bad_line="#5f3130",
)
# fmt: on

_current = LIGHT
_wanted = Theme.SYSTEM
_terminal_scale = 1.0


def colours() -> Colours:
    return _current


def colour(name: str) -> QColor:
    return QColor(getattr(_current, name))


def font(scale: float = 1, *, bold: bool = False, mono: bool = False) -> QFont:
    """Return a font whose size derives from the system's, to follow the user's settings."""
    base = QApplication.font()
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont) if mono else QFont(base)
    chosen.setPointSizeF(base.pointSizeF() * scale)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def terminal_scale() -> float:
    return _terminal_scale


def follow_system(app: QApplication) -> None:
    app.setStyle("Fusion")
    if app.font().pointSizeF() < 10:  # Qt's fallback where no desktop names a size
        readable = app.font()
        readable.setPointSize(10)
        app.setFont(readable)
    app.styleHints().colorSchemeChanged.connect(lambda: _apply_wanted(app))
    _apply_wanted(app)


def prefer(preferences: Preferences) -> None:
    global _wanted, _terminal_scale
    app = QApplication.instance()
    chosen = (preferences.theme, min(max(preferences.terminal_text_percent, 50), 300) / 100)
    if chosen != (_wanted, _terminal_scale) and isinstance(app, QApplication):
        _wanted, _terminal_scale = chosen
        schemes = {Theme.LIGHT: Qt.ColorScheme.Light, Theme.DARK: Qt.ColorScheme.Dark}
        # So that title bars and native dialogs follow, where the platform lets them.
        app.styleHints().setColorScheme(schemes.get(_wanted, Qt.ColorScheme.Unknown))
        _apply_wanted(app)


def _apply_wanted(app: QApplication) -> None:
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if _wanted is Theme.SYSTEM else _wanted is Theme.DARK
    apply(app, DARK if dark else LIGHT)


def apply(app: QApplication, chosen: Colours) -> None:
    global _current
    _current = chosen
    palette, role = QPalette(colour("surface"), colour("canvas")), QPalette.ColorRole
    for name, roles in {
        "surface": (role.Base, role.ToolTipBase),
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("outline"))
    app.setPalette(palette)
    sheets = (resources.FOLDER / name for name in ("window.qss", "wizard.qss"))
    sheet = "".join(each.read_text(encoding="utf-8") for each in sheets)
    app.setStyleSheet(
        Template(sheet).substitute(asdict(chosen), icons=(resources.FOLDER / "icons").as_posix())
    )
