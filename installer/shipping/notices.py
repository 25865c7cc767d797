"""Writes the third-party notices from the files that are really bundled.

A file whose owner or licence cannot be found stops the build.
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from environments import INSTALLER, ROOT
from shipping.contents import Entry
from shipping.project import VERSION
from system_packages import SetupError

_TEXTS = INSTALLER / "licenses"
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)
_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")
_MICROSOFT = re.compile(r"(vcruntime|msvcp|concrt)140.*\.dll", re.IGNORECASE)
_BOOTLOADER = "pyinstaller"
_QT = ("PySide6_Essentials", "shiboken6")  # their wheels hold no licence text
# What a package's own files leave unsaid.
_REMARKS = {
    "paramiko": "It is bundled unmodified, as the separate files in the folder paramiko, which you "
    "may replace. Its source code is at https://github.com/paramiko/paramiko.",
    "certifi": "Its list of authorities is bundled unmodified, as certifi/cacert.pem. The licence "
    "is at https://mozilla.org/MPL/2.0/.",
    "google-re2": "It holds Abseil (Apache-2.0, The Abseil Authors) and pybind11 (BSD-3-Clause, "
    "Wenzel Jakob).",
    "cryptography": "It holds OpenSSL (Apache-2.0, The OpenSSL Project Authors).",
    _BOOTLOADER: "Only its bootloader and run-time hooks are bundled.",
}


def notices(entries: Iterable[Entry]) -> str:
    owners, importable = _owners(), metadata.packages_distributions()
    packages, of_python, of_system = {_BOOTLOADER}, set(), set()
    names = set()
    for name, source, kind in entries:
        if kind == "SYMLINK" or source in (None, "-"):  # "-" is a namespace package
            continue
        file, top = Path(source).resolve(), re.split(r"[./\\]", name)[0]
        names.add(Path(name).name)
        if file in owners:
            packages.add(owners[file])
        elif file.is_relative_to(ROOT):  # ours, or compiled during the build
            packages.update(importable.get(top, ()))
        elif _came_with_python(file, name, kind):
            of_python.update([name] if kind == "BINARY" else [])
        elif not _MICROSOFT.match(file.name):
            of_system.add(file)
    sections = dict(map(_package, sorted(packages - {"bootmedic"}, key=str.lower)))
    sections[f"Python {platform.python_version()}"] = _python(of_python)
    if any(name.startswith("libicu") for name in names):
        sections["ICU, which comes with Qt"] = _read(_TEXTS / "ICU.txt")
    if runtime := sorted(filter(_MICROSOFT.match, names)):
        sections["Microsoft Visual C++ Runtime"] = (
            f"{', '.join(runtime)}. Copyright (C) Microsoft Corporation. Redistributed unmodified, "
            "under the terms at https://visualstudio.microsoft.com/license-terms/."
        )
    sections |= _system_libraries(of_system)
    return _document(sections)


def _document(sections: dict[str, str]) -> str:
    parts = [
        f"Third-party notices for bootmedic {VERSION}\n\n"
        "bootmedic, its icons included, is under the Apache License 2.0: see LICENSE.\n"
        "This build also holds the following, each under its own terms.\n",
        *(f"  {title}" for title in sections),
    ]
    first_with: dict[str, str] = {}
    for title, text in sections.items():
        earlier = first_with.setdefault(text, title)
        body = text if earlier == title else f"The same terms as {earlier}, above."
        parts.append(f"\n{'=' * 79}\n{title}\n{'=' * 79}\n\n{body}")
    return "\n".join(parts) + "\n"


def _owners() -> dict[Path, str]:
    owners: dict[Path, str] = {}
    for package in metadata.distributions():
        name, folder = package.name, Path(str(package.locate_file(""))).resolve()
        owners |= {folder / file: name for file in package.files or ()}
    return owners


def _package(name: str) -> tuple[str, str]:
    package = metadata.distribution(name)
    files = [Path(str(file.locate())) for file in package.files or ()]
    if name in _QT:
        texts = [_read(_TEXTS / f"{text}.txt") for text in ("Qt", "LGPL-3.0", "GPL-3.0")]
    else:
        texts = [_read(file) for file in files if _LICENCE_FILE.match(file.name)]
        if not texts:
            raise SetupError(
                f"{name} is bundled, but holds no licence. Find it, or exclude {name}."
            )
        texts += _built_in(file for file in files if file.parent.name == "sboms")
    remarks = [_REMARKS[name]] if name in _REMARKS else []
    return f"{name} {package.version}", "\n\n".join(dict.fromkeys([*remarks, *texts]))


def _built_in(bills: Iterable[Path]) -> Iterator[str]:
    """What a wheel's CycloneDX files say is compiled into it, such as Rust crates."""
    lines = set()
    for bill in bills:
        for part in json.loads(_read(bill)).get("components", ()) if bill.suffix == ".json" else ():
            terms = [one["expression"] for one in part.get("licenses", ()) if "expression" in one]
            if terms and part.get("scope") != "excluded":
                facts = [" AND ".join(terms), re.sub(r" ?<.*?>", "", part.get("author", ""))]
                lines.add(f"  {part['name']} {part['version']}: {'; '.join(filter(None, facts))}")
    if lines:
        yield "\n".join(["Built with:", *sorted(lines)])


def _came_with_python(file: Path, name: str, kind: str) -> bool:
    home = Path(sys.base_prefix).resolve()
    if sys.platform == "linux" and kind == "BINARY" and home == Path("/usr"):
        return name.startswith("libpython")  # /usr holds every other library too
    return file.is_relative_to(home)


def _python(libraries: set[str]) -> str:
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        if (file := Path(folder, "LICENSE.txt")).exists():
            return (
                f"With its standard library and {', '.join(sorted(libraries))}. The notices of the "
                f"code that it includes are at https://docs.python.org/3/license.html.\n\n"
                f"{_read(file)}"
            )
    raise SetupError("This Python has no LICENSE.txt to ship. Build with one from python.org.")


def _system_libraries(files: set[Path]) -> dict[str, str]:
    by_text = defaultdict(list)
    for file in sorted(files):
        found = _licence_files(file)
        if not found:
            raise SetupError(f"{file} is bundled, but no licence was found for it.")
        by_text["\n\n".join(map(_read, found))].append(file.name)
    sections = {", ".join(names): text for text, names in by_text.items()}
    # Debian's files name the common licences instead of quoting them.
    named = map(Path, sorted(set(_COMMON_LICENCE.findall("\n".join(by_text)))))
    return sections | {f"The text of {file}": _read(file) for file in named if file.exists()}


def _licence_files(library: Path) -> list[Path]:
    if shutil.which("dpkg-query"):
        # Debian lists some under /lib, which is a link to /usr/lib.
        owner = _answer("dpkg-query", "--search", f"*{str(library).removeprefix('/usr')}")
        found = [Path("/usr/share/doc", owner.partition(":")[0], "copyright")]
    elif shutil.which("rpm"):
        found = list(map(Path, _answer("rpm", "-qf", "--licensefiles", library).splitlines()))
    else:
        found = []
    # Homebrew keeps it beside a package's lib folder.
    beside = (f for f in library.parent.parent.glob("*") if _LICENCE_FILE.match(f.name))
    return list(filter(Path.is_file, found)) or sorted(filter(Path.is_file, beside))


def _answer(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace").stdout


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip("\n")
