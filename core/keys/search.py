"""Looks for keys in every place that people keep them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import paramiko

from bootmedic.core.keys.identity import LARGEST_KEY_FILE, Identity
from bootmedic.core.keys.private import NotAKey
from bootmedic.core.keys.stored_keys import with_stored
from bootmedic.core.keys.vault import Vault
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus

_MOST_FILES = 400  # in one folder
_KEY_FOLDER = re.compile(r"ssh|key|secret|cred|^auth$", re.IGNORECASE)
_NEVER_A_KEY = (".pub", ".json", ".yaml", ".yml", ".log", ".ign", ".crt", ".tfstate", ".sh", ".md")
_DEFAULT_NAMES = ("id_ed25519", "id_ecdsa", "id_rsa")


@dataclass(frozen=True)
class KeySources:
    """The places that hold the user's own keys."""

    ssh_folder: Path
    agent: Callable[[], Sequence[paramiko.AgentKey]]
    vault: Vault = field(default_factory=Vault)


def chosen_key(path: Path) -> Identity:
    """Read a file that the user named. If it is no key, mark it unusable, with the reason."""
    try:
        return Identity.of_file(path, KeyOrigin.CHOSEN)
    except NotAKey as error:
        private = path.with_suffix("")
        if path.suffix == ".pub" and private.is_file():
            return chosen_key(private)
        return Identity(
            FoundKey(str(path), KeyOrigin.CHOSEN, KeyStatus.UNUSABLE, detail=str(error))
        )


def find_keys(
    sources: KeySources,
    chosen: Sequence[Path] = (),
    near: Path | None = None,
    installer_key: bytes = b"",
) -> list[Identity]:
    """Return the keys from every source, without asking the keyring."""
    found = [*map(chosen_key, chosen), *_discovered(sources, near, installer_key)]
    return with_stored(found, sources.vault)


def _discovered(sources: KeySources, near: Path | None, installer_key: bytes) -> Iterator[Identity]:
    for key in sources.agent():
        with suppress(ValueError):
            yield Identity.of_agent(key)
    own = [sources.ssh_folder, *_folders(sources.ssh_folder, re.compile(""))]
    nearby = []
    if near is not None:
        nearby = [
            near,
            *_folders(near, _KEY_FOLDER),
            near.parent,
            *_folders(near.parent, _KEY_FOLDER),
        ]
    searched = set()
    for origin, folders in ((KeyOrigin.SSH_FOLDER, own), (KeyOrigin.NEARBY, nearby)):
        for folder in folders:
            if (real := os.path.realpath(folder)) not in searched:
                searched.add(real)
                yield from _keys_in(folder, origin)
    with suppress(NotAKey):
        yield Identity.of_bytes(installer_key, "the installer's state file", KeyOrigin.INSTALLER)


def _keys_in(folder: Path, origin: KeyOrigin) -> Iterator[Identity]:
    entries = sorted(_entries(folder), key=lambda e: (e.name not in _DEFAULT_NAMES, e.name))
    for entry in entries:
        with suppress(OSError, NotAKey):
            small = entry.is_file() and entry.stat().st_size <= LARGEST_KEY_FILE
            if small and not entry.name.endswith(_NEVER_A_KEY):
                yield Identity.of_file(Path(entry.path), origin)


def _folders(parent: Path, name: re.Pattern[str]) -> list[Path]:
    found = (Path(e.path) for e in _entries(parent) if name.search(e.name))
    return sorted(path for path in found if os.path.isdir(path))  # noqa: PTH112 (never raises)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(islice(listing, _MOST_FILES))
    except OSError:
        return []
