"""An install directory on a server: `[USER@]HOST:DIR`, or `ssh://[USER@]HOST[:PORT]/DIR`."""

from __future__ import annotations

import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bootmedic.core.case.connecting import why_not_connected
from bootmedic.core.case.network import Network
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Choice, SeveralCases, UnusableInput, reason
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.keys import KeyStatus
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.prompts import Field, Prompter, Question
from bootmedic.core.sources.locating.installs import install_directories, near_enough
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.tree import NoFiles, Subtree
from bootmedic.core.ssh.jump_spec import JumpSpec, parse_jumps
from bootmedic.core.ssh.sftp_tree import SftpTree

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

_URL = re.compile(r"(?:ssh|sftp)://([^/]+)(/.*)?", re.DOTALL)
# As for scp, a slash before the colon makes it a local path; so does a drive letter.
_SCP = re.compile(r"((?:[^/@]+@)?(?:\[[^/\]]+\]|[\w.+-]{2,})):(.*)", re.DOTALL)
_MOST_PASSPHRASES = 3
_MOST_FOLDERS = 150  # each costs round trips


@dataclass(frozen=True, slots=True)
class Remote:
    server: JumpSpec
    prefix: str  # the path as it was written, up to the folder
    folder: str

    def label(self, below: str = "") -> str:
        return self.prefix + (posixpath.join(self.folder, below) if below else self.folder)

    def placeholder(self) -> Location:
        return Location(NoFiles(), repr(self.server))


def parse_remote(path: str) -> Remote | None:
    """None for a path on this computer. Raises UnusableInput."""
    match = _URL.fullmatch(path) or _SCP.fullmatch(path)
    if match is None or os.path.lexists(path):
        return None
    servers, folder = parse_jumps(match[1]), match[2] or ""
    if len(servers) != 1:
        raise UnusableInput(
            "A directory is on one server.", "Name the hops before it with ProxyJump in ssh_config."
        )
    return Remote(servers[0], path.removesuffix(folder), folder)


def doorway_options(options: Options) -> Options:
    if options.offline:
        raise UnusableInput(
            "A directory on a server cannot be read with --offline.", "Copy it here first."
        )
    return replace(options, jump="", bootstrap=None, masters=(), ask_before_connecting=False)


def open_remote(
    remote: Remote, doorway: Case, network: Network, prompter: Prompter | None, cancel: CancelToken
) -> Location:
    """Raises UnusableInput."""
    _log_in(doorway, network, prompter, cancel)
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


def _log_in(
    doorway: Case, network: Network, prompter: Prompter | None, cancel: CancelToken
) -> None:
    """No case is open yet in which to unlock a key or review a host key, so that is asked here."""
    while True:
        with suppress(Failure):
            network.first_jump(Purpose.DIRECTORY, cancel)
            return
        if not (prompter and _settle(doorway, prompter, cancel)):
            error = why_not_connected(doorway.diagnosis(), doorway.connections.plan.chosen_hops[0])
            raise UnusableInput(error.cause, error.next_step)
        doorway.connections.try_again()


def _settle(doorway: Case, prompter: Prompter, cancel: CancelToken) -> bool:
    for reach in doorway.diagnosis().snapshot.reaches:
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
            doorway.trust_host_key(change)
            return True
        if reach.state is State.AUTH_FAILED:
            return _unlock_a_key(doorway, prompter, cancel)
    return False


def _unlock_a_key(doorway: Case, prompter: Prompter, cancel: CancelToken) -> bool:
    locked = [key for key in doorway.keys.found() if key.status is KeyStatus.LOCKED]
    for key in locked[:_MOST_PASSPHRASES]:
        explanation = f"The server may accept {key.location}, which is encrypted."
        for _ in range(_MOST_PASSPHRASES):
            question = Question("Enter the key's passphrase", explanation, (Field("Passphrase"),))
            if not (answers := prompter(question, cancel)):
                break
            try:
                doorway.keys.unlock(key.location, answers[0])
            except BootmedicError as error:
                explanation = str(error)
            else:
                return True
    return False
