"""Chooses what the frozen program holds, from all that PyInstaller found."""

import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from bootmedic.core.platforms.aws.endpoints import LOGIN_SERVICES, SERVICES

Entry = tuple[str, str, str]  # PyInstaller's: the name in the bundle, the source, the kind

UNUSED_MODULES = (
    # Optional to the libraries that import them. The first three would bring in copyleft code.
    *("readline", "_dbm", "_gdbm", "_curses", "tkinter"),
    *("setuptools", "pkg_resources", "_distutils_hack", "hatchling", "PyInstaller"),
)
_QT_PLUGINS = {
    "platforms": ("qxcb", "qwayland", "qwindows", "qcocoa", "qoffscreen"),
    "platforminputcontexts": (
        "composeplatforminputcontextplugin",
        "ibusplatforminputcontextplugin",
    ),
    "platformthemes": ("qxdgdesktopportal",),  # the desktop's own file dialogs
    "imageformats": ("qsvg",),
    "iconengines": ("qsvgicon",),
    "wayland-decoration-client": ("adwaita", "bradient"),
    "wayland-shell-integration": ("xdg-shell",),
}


def unused_qt_modules(package: Path) -> list[str]:
    from PySide6 import __all__ as every

    sources = "".join(file.read_text(encoding="utf-8") for file in package.rglob("*.py"))
    return sorted({f"PySide6.{name}" for name in every} - set(re.findall(r"PySide6\.\w+", sources)))


def pruned(
    entries: list[Entry],
    needs: Callable[[str], Iterable[str]],
    *,
    from_system: Callable[[str], bool],
    linux: bool,
) -> list[Entry]:
    """`needs` names the libraries that a file links to; `from_system`, those not to bundle."""
    kept = [entry for entry in entries if _is_used(_path(entry)) and not from_system(_name(entry))]
    binaries = [entry for entry in kept if entry[2] in ("BINARY", "EXTENSION")]
    libraries = [entry for entry in binaries if _is_only_linked_to(entry, linux=linux)]
    pending = [entry for entry in binaries if entry not in libraries]
    while pending:
        wanted = {posixpath.basename(name).lower() for name in needs(pending.pop()[1])}
        pending += [entry for entry in libraries if _name(entry).lower() in wanted]
        libraries = [entry for entry in libraries if _name(entry).lower() not in wanted]
    # On macOS a library is a folder.
    frameworks = tuple(
        match[0] for entry in libraries if (match := re.match(r".*\.framework/", _path(entry)))
    )
    kept = [e for e in kept if e not in libraries and not _path(e).startswith(frameworks)]
    gone = {_path(entry) for entry in set(entries) - set(kept)}
    return [entry for entry in kept if entry[2] != "SYMLINK" or _target(entry) not in gone]


def _is_used(path: str) -> bool:
    if service := re.match(r"botocore/data/([^/]+)/", path):
        return service[1] in (*SERVICES, *LOGIN_SERVICES) and "/examples-" not in path
    if plugin := re.match(r"PySide6/(?:Qt/)?plugins/([^/]+)/(?:lib)?([^.]+)", path):
        return plugin[2] in _QT_PLUGINS.get(plugin[1], ())
    # boto3's own data describes its resource objects, and only its clients are used.
    return not re.match(r"PySide6/(Qt/)?translations/|boto3/(data|examples)/", path)


def _is_only_linked_to(entry: Entry, *, linux: bool) -> bool:
    """Then it is of use only if something that stays links to it."""
    path = _path(entry)
    if entry[2] != "BINARY" or "/plugins/" in path or path.startswith("libpython"):
        return False
    return path.startswith("PySide6/") or (linux and "/" not in path)


def _path(entry: Entry) -> str:
    return entry[0].replace("\\", "/")


def _name(entry: Entry) -> str:
    return posixpath.basename(_path(entry))


def _target(link: Entry) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link[0]), link[1]))
