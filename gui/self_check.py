"""Runs the window's part of `bootmedic self-check`. None of it needs a display."""

import os
import re
import sys

from PySide6.QtCore import QLibraryInfo, QPluginLoader, qVersion
from PySide6.QtGui import QImage

from bootmedic import resources
from bootmedic.core.errors import BootmedicError
from bootmedic.gui.app import create_app
from bootmedic.gui.help import library

_PLATFORMS = {"win32": ("windows",), "darwin": ("cocoa",)}.get(sys.platform, ("xcb", "wayland"))


def manual() -> str:
    pages = library.read_pages()
    pictures = {name for page in pages for name in re.findall(r"!\[.*?]\((.+?)\)", page.markdown)}
    for name in sorted(pictures):
        if QImage(library.folder() / name).isNull():
            raise BootmedicError(f"The picture {name} is missing or damaged.")
    return f"{len(pages)} pages and {len(pictures)} pictures"


def plugins() -> str:
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
    for name in _PLATFORMS:
        # It adds the system's prefix and suffix, but only to a path with forward slashes.
        loader = QPluginLoader(f"{folder}/platforms/q{name}")
        if not loader.load():
            raise BootmedicError(f"{name}: {loader.errorString()}")
    return f"{' and '.join(_PLATFORMS)}, of Qt {qVersion()}"


def drawing() -> str:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app = create_app()
    icons = sorted((resources.FOLDER / "icons").glob("*.svg"))
    if not icons or any(QImage(icon).isNull() for icon in icons):
        raise BootmedicError("Icons are missing, or Qt cannot read SVG files.")
    return f"{len(icons)} icons, and {len(app.styleSheet().splitlines())} lines of style"
