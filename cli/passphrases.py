"""Asks for the passphrases of the keys that a case needs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from bootmedic.cli import console
from bootmedic.core.case.case import Case
from bootmedic.core.keys.private import WrongPassphrase
from bootmedic.core.keys.vault import Vault
from bootmedic.core.model.keys import KeyOrigin, KeyringState, KeyStatus

T = TypeVar("T")

_PASSPHRASE_TRIES = 3
_PROMPT_SECONDS = 60


def unlock_keys(case: Case) -> None:
    matching = [key for key in case.keys.found() if key.matches]
    at_hand = any(key.status is KeyStatus.READY and not key.kept for key in matching)
    if not at_hand and any(key.kept for key in matching):
        wait_for_keyring(case.keys.vault)
    for key in case.keys.found():
        ready = [other for other in case.keys.found() if other.status is KeyStatus.READY]
        served = any(k.fingerprint == key.fingerprint or (k.matches and key.matches) for k in ready)
        wanted = key.matches or key.origin is KeyOrigin.CHOSEN
        if key.status is KeyStatus.LOCKED and wanted and not served:
            with suppress(WrongPassphrase):
                with_passphrase(key.location, partial(case.keys.unlock, key.location))


def with_passphrase(name: str, use: Callable[[str], T]) -> T | None:
    """Ask for a passphrase and `use` it. Return None if skipped. Raises WrongPassphrase."""
    for _ in range(_PASSPHRASE_TRIES):
        passphrase = console.ask(f"Passphrase for {name} (Enter skips): ", secret=True)
        try:
            return use(passphrase) if passphrase else None
        except WrongPassphrase as error:
            console.say(error.cause)
    raise WrongPassphrase


def wait_for_keyring(vault: Vault) -> None:
    """Ask the keyring, and give a user at a terminal the time to answer its prompt."""
    if vault.ask_keyring().state is KeyringState.WAITING and console.interactive():
        console.say(f"{vault.status.cause} {vault.status.next_step}")
        usual, vault.timeout = vault.timeout, _PROMPT_SECONDS
        try:
            vault.ask_keyring()
        finally:
            vault.timeout = usual
