"""Reads rule files. A broken rule or file of the user's is named and skipped."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bootmedic import resources
from bootmedic.core import text
from bootmedic.core.errors import reason
from bootmedic.core.model.codec import MalformedRecord, decode
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.rule import LogRule
from bootmedic.core.signatures.patterns import any_of

FORMAT = 2
BUILT_IN = resources.FOLDER / "rules"
_FIELDS = {field.name for field in dataclasses.fields(LogRule)} - {"built_in"}
_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_RELEASE = re.compile(r"\d+\.\d+")
_VERSION = re.compile(r"\d+\.\d+(\.\d+)?")


def read_folder(
    folder: Path, warnings: list[FileWarning], *, trusted: bool = False
) -> Iterator[LogRule]:
    """Yield a folder's valid rules. Trusted patterns are checked by the tests, not here."""
    for path in sorted(folder.glob("*.toml")) if os.path.isdir(folder) else ():  # noqa: PTH112 (never raises)
        try:
            content = tomllib.loads(text.decode(path.read_bytes()))
            entries = _entries(content)
        except (OSError, ValueError, RecursionError) as error:
            warnings.append(FileWarning(str(path), f"was skipped: {reason(error)}"))
            continue
        for position, entry in enumerate(entries, 1):
            try:
                yield _rule({"area": content.get("area"), **entry}, trusted)
            except (ValueError, MalformedRecord) as error:
                why = error.cause if isinstance(error, MalformedRecord) else error
                name = entry.get("id", position)
                warnings.append(FileWarning(str(path), f"rule {name} was skipped: {why}"))


def _entries(content: dict[str, Any]) -> list[dict[str, Any]]:
    if content.get("version") not in (1, FORMAT):
        raise ValueError(
            f"it must begin with `version = {FORMAT}` or `version = 1`, the formats that this "
            "bootmedic reads"
        )
    entries = content.get("rule")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("it has no [[rule]] table")
    if content["version"] == 1:  # there, only a transient error ended by itself
        return [{"lasting": not entry.get("transient"), **entry} for entry in entries]
    return entries


def _rule(entry: dict[str, Any], trusted: bool) -> LogRule:
    if unknown := entry.keys() - _FIELDS:
        raise ValueError(f"there is no field {min(unknown)!r}")
    if missing := [name for name in ("id", "area", "title", "patterns") if not entry.get(name)]:
        raise ValueError(f"it has no {missing[0]}")
    rule = decode(LogRule, entry | {"built_in": trusted})
    if not _ID.fullmatch(rule.id):
        raise ValueError("an id is lower-case words joined by dashes")
    if not 1 <= rule.weight <= 9:
        raise ValueError("a weight is from 1 to 9")
    if not all(_RELEASE.fullmatch(release) for release in (rule.since, rule.until) if release):
        raise ValueError('a release is written like "4.14"')
    if rule.fixed_in and not _VERSION.fullmatch(rule.fixed_in):
        raise ValueError('fixed_in is written like "4.14" or "4.14.3"')
    if rule.kind.reported and not rule.next_step:
        raise ValueError("it has no next_step")
    others = (*rule.unless, *rule.cleared_by, *rule.captures, *rule.requires, *rule.unless_found)
    for pattern in () if trusted else (*rule.patterns, *others):
        try:
            matches_anything = any_of([pattern]).search(b"")
        except ValueError as error:
            raise ValueError(f"{pattern!r} is no RE2 pattern ({error})") from None
        if matches_anything:
            raise ValueError(f"{pattern!r} matches an empty line")
    return rule
