"""Logs in to the server that holds an install directory, and finds the directory there."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Choice, SeveralCases, UnusableInput, reason
from bootmedic.core.keys.user_keys import UserKeys
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.keys import KeyStatus
from bootmedic.core.model.observation import State
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.net.stream import Failure
from bootmedic.core.prompts import Field, Prompter, Question
from bootmedic.core.routing.connecting import why_not_connected
from bootmedic.core.routing.network import Network
from bootmedic.core.sources.locating.installs import install_directories, near_enough
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.tree import Subtree
from bootmedic.core.ssh.remote_path import RemotePath
from bootmedic.core.ssh.sftp_tree import SftpTree

_MOST_PASSPHRASES = 3
_MOST_FOLDERS = 150  # each costs round trips


def locate_on_server(remote: RemotePath, network: Network, cancel: CancelToken) -> Location:
    """Find the one install directory at or below the path. Raises UnusableInput."""
    from_home = re.sub(r"^/?~(/+|$)", "", remote.folder)  # SFTP starts in the home folder
    tree = SftpTree(lambda: network.first_jump(Purpose.DIRECTORY, CancelToken()), from_home or ".")
    try:
        found = install_directories(tree, cancel, near_enough, _MOST_FOLDERS)
    except OSError as error:
        raise UnusableInput(
            f"{remote.label()} could not be read: {reason(error).lower()}.",
            "Name the folder that was given to openshift-install as --dir. A path without a "
            "leading slash starts in the home folder.",
        ) from error
    if not found:
        raise UnusableInput(
            f"{remote.label()} holds no OpenShift install.",
            "Name the folder that was given to openshift-install as --dir.",
        )
    if len(found) > 1:
        raise SeveralCases(remote.label(), [Choice(remote.label(f), f or ".") for f in found])
    there = posixpath.join(remote.folder, found[0]) if found[0] else remote.folder
    return Location(Subtree(tree, found[0]), remote.label(found[0]), remote_folder=there)


def log_in_to_server(
    network: Network,
    keys: UserKeys,
    diagnosis: Callable[[], Diagnosis],
    prompter: Prompter | None,
    cancel: CancelToken,
) -> None:
    """Log in, asking here for a passphrase or about a host key, as no case is on show yet."""
    while True:
        with suppress(Failure):
            network.first_jump(Purpose.DIRECTORY, cancel)
            return
        if not (prompter and _ask_user(network, keys, diagnosis(), prompter, cancel)):
            error = why_not_connected(diagnosis(), network.connections.plan.chosen_hops[0])
            raise UnusableInput(error.cause, error.next_step)
        network.connections.try_again()


def _ask_user(
    network: Network, keys: UserKeys, diagnosis: Diagnosis, prompter: Prompter, cancel: CancelToken
) -> bool:
    for reach in diagnosis.snapshot.reaches:
        change = reach.best.host_key_change if reach.best else None
        if change and not (change.revoked or change.declined):
            question = Question(
                f"The host key of {reach.host} {change.trouble}",
                change.doubt
                or "That is innocent if the server was rebuilt or its address moved to another "
                "machine. Otherwise somebody may be intercepting the connection.",
                (Field("Type trust to accept the offered key", secret=False),),
                change.fingerprints,
            )
            if prompter(question, cancel) != ["trust"]:
                return False
            network.host_keys.trust(change)
            return True
        if reach.state is State.AUTH_FAILED:
            return _unlock_a_key(keys, prompter, cancel)
    return False


def _unlock_a_key(keys: UserKeys, prompter: Prompter, cancel: CancelToken) -> bool:
    locked = [key for key in keys.found() if key.status is KeyStatus.LOCKED]
    for key in locked[:_MOST_PASSPHRASES]:
        explanation = f"The server may accept {key.location}, which is encrypted."
        for _ in range(_MOST_PASSPHRASES):
            question = Question("Enter the key's passphrase", explanation, (Field("Passphrase"),))
            if not (answers := prompter(question, cancel)):
                break
            try:
                keys.unlock(key.location, answers[0])
            except BootmedicError as error:
                explanation = str(error)
            else:
                return True
    return False
