import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bootmedic.cli import console, report_text
from bootmedic.cli.arguments import options_from
from bootmedic.cli.passphrases import wait_for_keyring, with_passphrase
from bootmedic.core.case.environment import Environment, utc_now
from bootmedic.core.case.opening import open_case
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.keys.keyset import KeySet
from bootmedic.core.keys.stored_keys import PassphraseNeeded, public_half
from bootmedic.core.keys.user_keys import UserKeys
from bootmedic.core.keys.vault import Entry, VaultUnavailable
from bootmedic.core.model.codec import encode
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyringState, KeyStatus, PublicKey
from bootmedic.core.wording import listing

Wanted = tuple[PublicKey, ...] | None


def run(arguments: argparse.Namespace) -> int:
    with _keys(arguments) as (keys, wanted):
        keys.or_in_memory = False  # memory ends with this command
        told = ""
        if path := arguments.import_file:
            entry = _keep(arguments, keys, path, keys.import_file)
            told = f"Imported {public_half(entry)}. Logins no longer need {path.name}."
        elif path := arguments.remember:
            entry = _keep(arguments, keys, path, keys.remember)
            told = f"The passphrase of {path.name}, {public_half(entry)}, is remembered."
        elif arguments.remove is not None:
            told = _remove(keys, arguments.remove)
        else:
            wait_for_keyring(keys.vault)
        if arguments.json:
            print(json.dumps(_as_json(keys, wanted), indent=2))
        else:
            style = console.Style(sys.stdout)
            print(style(told) or "\n".join(_as_text(keys, wanted, style)))
        if keys.vault.warning:
            console.say(f"Warning: {keys.vault.warning}")
    return 0


@contextmanager
def _keys(arguments: argparse.Namespace) -> Iterator[tuple[UserKeys, Wanted]]:
    environment, options = Environment.real(), options_from(arguments)
    if arguments.path is None:
        keys = UserKeys(KeySet(), environment.key_sources, options.key_files)
        keys.refresh()
        yield keys, None
    else:
        with closing(open_case(arguments.path, options, environment)) as case:
            yield case.keys, case.directory.cluster.ssh_keys


def _keep(
    arguments: argparse.Namespace,
    keys: UserKeys,
    path: Path,
    keep: Callable[[Path, str | None], Entry],
) -> Entry:
    def attempt(passphrase: str | None) -> Entry:
        try:
            return keep(path, passphrase)
        except VaultUnavailable:
            if keys.vault.status.state is not KeyringState.WAITING or not console.interactive():
                raise
        wait_for_keyring(keys.vault)
        if (status := keys.vault.status).state is not KeyringState.READY:
            raise VaultUnavailable(status.cause, status.next_step)
        return keep(path, passphrase)

    try:
        if arguments.passphrase_stdin:
            line = sys.stdin.buffer.readline().rstrip(b"\r\n")
            return attempt(line.decode(errors="surrogateescape"))
        try:
            return attempt(None)
        except PassphraseNeeded as error:
            if console.interactive() and (entry := with_passphrase(path.name, attempt)):
                return entry
            raise UnusableInput(
                error.cause, "Type its passphrase at a terminal, or use --passphrase-stdin."
            ) from None
    except VaultUnavailable as error:
        raise BootmedicError(
            f"{error.cause} bootmedic cannot keep {path.name}.",
            f"{error.next_step} Meanwhile, name the file with --key, or load it with ssh-add.",
        ) from None


def _remove(keys: UserKeys, name: str) -> str:
    def names(key: FoundKey) -> set[str]:
        file = next(e.fact("file") for e in keys.vault.entries() if e.name == key.entry)
        fingerprint, comment = key.fingerprint or "", key.public.comment if key.public else ""
        bare = fingerprint.removeprefix("SHA256:")
        return {fingerprint, bare, comment, key.location, file, Path(file).name} - {""}

    asked = {name, str(Path(name).absolute())}
    named = [key for key in keys.found() if key.kept and asked & names(key)]
    fingerprints = sorted({key.fingerprint or "" for key in named})
    if not named:
        raise UnusableInput(
            f"Nothing called {name!r} is kept in the keyring.", "`bootmedic keys` lists what is."
        )
    if len(fingerprints) > 1:
        raise UnusableInput(
            f"Several keys are called {name!r}.",
            f"Give the fingerprint: {listing(fingerprints, 12, 'or')}.",
        )
    if any(map(keys.is_only_copy, named)):
        console.say("Warning: no file is known to hold this key, so this may be its only copy.")
        if console.interactive() and not console.confirm("Remove it for good?"):
            raise BootmedicError("Nothing was removed.")
    for key in named:
        keys.remove(key)
    what = {"the key" if key.origin is KeyOrigin.KEYRING else "the passphrase of" for key in named}
    return f"Removed {listing(sorted(what))} {named[0].public}."


def _as_json(keys: UserKeys, wanted: Wanted) -> dict[str, object]:
    return {
        "schema": 1,
        "keyring": encode(keys.vault.status),
        "wanted": encode(wanted),
        "keys": [{**encode(key), "fingerprint": key.fingerprint} for key in keys.found()],
    }


def _as_text(keys: UserKeys, wanted: Wanted, style: console.Style) -> Iterator[str]:
    found, now, status = keys.found(), utc_now(), keys.vault.status
    rows: list[list[report_text.Cell]] = [
        [
            ("opens it" if key.matches else "", ("green",)),
            (key.fingerprint or "unknown", ()),
            (key.public.comment if key.public else "", ()),
            (key.condition(now).lower(), () if key.status is KeyStatus.READY else ("yellow",)),
            (key.place, ()),
        ]
        for key in found
    ]
    heads = ("CLUSTER", "FINGERPRINT", "COMMENT", "STATE", "KEPT IN")
    yield from report_text.table(heads, rows, style) if rows else ["No keys were found."]
    yield ""
    for key in found:
        if key.detail:
            yield style(f"{key.location}: {key.detail}")
    for certificate in dict.fromkeys(c for key in found for c in key.certificates):
        yield style(f"The certificate in {certificate.location} {certificate.validity(now)}.")
    if wanted and not any(key.matches for key in found):
        looked_for = listing([str(key) for key in wanted], 12, "or")
        yield style(f"No key opens this cluster. It was installed with {looked_for}.", "red")
    yield style(f"{status.cause} {status.next_step}".strip())
