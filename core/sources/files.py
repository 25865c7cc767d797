"""Reads files so that a bad one costs only what it held, and is named in a warning."""

import json
import re
from collections.abc import Iterator

from bootmedic.core import text
from bootmedic.core.errors import reason
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.sources.data import Data, parse_yaml
from bootmedic.core.sources.tree import FileTree

LARGEST_DOCUMENT = 64 << 20

_NEXT_MEMBER = re.compile(r'\s*[{,]\s*"([^"\\]*)"\s*:\s*')


class Files:
    """Reads a tree's files as text, JSON or YAML, and collects a warning for each bad one."""

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self.warnings: list[FileWarning] = []
        self._listings: dict[str, list[str]] = {}

    def warn(self, file: str, detail: str) -> None:
        if (warning := FileWarning(file, detail)) not in self.warnings:
            self.warnings.append(warning)

    def warned_of(self, file: str) -> bool:
        return any(warning.file == file for warning in self.warnings)

    def names(self, folder: str = "") -> list[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = [entry.name for entry in self.tree.entries(folder)]
            except OSError as error:
                self._listings[folder] = []
                self._unreadable(folder or ".", error)
        return self._listings[folder]

    def text(self, path: str) -> str | None:
        """Return a file's text, or None if it is absent or, with a warning, unusable."""
        try:
            with self.tree.open(path) as file:
                data = file.read(LARGEST_DOCUMENT + 1)
        except OSError as error:
            self._unreadable(path, error)
            return None
        if len(data) > LARGEST_DOCUMENT:
            self.warn(path, f"is larger than {LARGEST_DOCUMENT >> 20} MB and was not read")
        elif not (decoded := text.decode(data)).strip():
            self.warn(path, "is empty")
        else:
            return decoded
        return None

    def lines(self, path: str) -> Iterator[str]:
        try:
            with self.tree.open(path) as file:
                yield from text.lines(file)
        except OSError as error:
            self._unreadable(path, error)

    def json(self, path: str) -> Data:
        """Parse a JSON object. If it is broken, keep the members before the break."""
        if (content := self.text(path)) is None:
            return Data()
        try:
            return self._mapping(path, Data(json.loads(content)))
        except (ValueError, RecursionError) as error:
            kept = _members_before_break(content)
            line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            rest = "; what came before was read" if kept else ""
            self.warn(path, f"is cut short or is not valid JSON{line}{rest}")
            return Data(kept)

    def yaml(self, path: str, unfinished: re.Pattern[str] | None = None) -> Data:
        """Parse a YAML mapping, dropping an unterminated last line that matches `unfinished`."""
        if (content := self.text(path)) is None:
            return Data()
        if unfinished and unfinished.fullmatch(last := content.rpartition("\n")[2]):
            self.warn(path, "is cut short; what came before was read")
            content = content.removesuffix(last)
        try:
            return self._mapping(path, parse_yaml(content))
        except ValueError as error:
            self.warn(path, str(error))
            return Data()

    def _mapping(self, path: str, data: Data) -> Data:
        if not isinstance(data.value, dict):
            self.warn(path, "does not hold what the installer writes there")
            return Data()
        return data

    def _unreadable(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.warn(path, f"could not be read ({reason(error)})")


def _members_before_break(content: str) -> dict[str, object]:
    members: dict[str, object] = {}
    decoder, position = json.JSONDecoder(), 0
    while match := _NEXT_MEMBER.match(content, position):
        try:
            members[match[1]], position = decoder.raw_decode(content, match.end())
        except (ValueError, RecursionError):
            break
    return members
