"""Opens a case: from a path here, from pasted text, or from a directory on a server."""

import logging
import posixpath
import re
from contextlib import ExitStack, suppress
from dataclasses import replace

from bootmedic.core.case.case import Case
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Choice, SeveralCases, UnusableInput, reason
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.keys import KeyStatus
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.prompts import Field, Prompter, Question
from bootmedic.core.routing.connecting import why_not_connected
from bootmedic.core.routing.network import Network
from bootmedic.core.sources.locate import locate, locate_text
from bootmedic.core.sources.locating.installs import install_directories, near_enough
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.sources.tree import NoFiles, Subtree
from bootmedic.core.ssh.remote_path import RemotePath, parse_remote
from bootmedic.core.ssh.sftp_tree import SftpTree

_MOST_PASSPHRASES = 3
_MOST_FOLDERS = 150  # each costs round trips

_log = logging.getLogger(__name__)


def open_case(
    path: str | bytes,
    options: Options,
    environment: Environment,
    cancel: CancelToken | None = None,
    prompter: Prompter | None = None,
) -> Case:
    """Read the files, dialling only a server that holds them. Raises UnusableInput."""
    _log.info("Opening %s", "pasted text" if isinstance(path, bytes) else path.rpartition("@")[2])
    cancel = cancel or CancelToken()
    network = Network(environment.dialer, options.timeout, prompter, environment.now)
    if isinstance(path, bytes):
        return Case(locate_text(path, "pasted text"), options, environment, network, cancel)
    if (remote := parse_remote(path)) is None:
        return Case(locate(path, cancel), options, environment, network, cancel)
    if options.offline:
        raise UnusableInput(
            "A directory on a server cannot be read with --offline.", "Copy it here first."
        )
    with ExitStack() as on_failure:
        on_failure.callback(network.close)
        # Until its files are read, the case is one of a server and no cluster.
        nothing = Location(NoFiles(), repr(remote.server))
        plain = replace(options, jump="", bootstrap=None, masters=(), ask_before_connecting=False)
        _log_in(Case(nothing, plain, environment, network, cancel, remote.server), prompter, cancel)
        location = _locate_on_server(remote, network, cancel)
        case = Case(location, options, environment, network, cancel, remote.server)
        on_failure.pop_all()
    return case


def _locate_on_server(remote: RemotePath, network: Network, cancel: CancelToken) -> Location:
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


def _log_in(server_case: Case, prompter: Prompter | None, cancel: CancelToken) -> None:
    """Log in, asking here for a passphrase or about a host key, as no case is on show yet."""
    while True:
        with suppress(Failure):
            server_case.network.first_jump(Purpose.DIRECTORY, cancel)
            return
        if not (prompter and _ask_user(server_case, prompter, cancel)):
            error = why_not_connected(
                server_case.diagnosis(), server_case.connections.plan.chosen_hops[0]
            )
            raise UnusableInput(error.cause, error.next_step)
        server_case.connections.try_again()


def _ask_user(server_case: Case, prompter: Prompter, cancel: CancelToken) -> bool:
    for reach in server_case.diagnosis().snapshot.reaches:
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
            server_case.trust_host_key(change)
            return True
        if reach.state is State.AUTH_FAILED:
            return _unlock_a_key(server_case, prompter, cancel)
    return False


def _unlock_a_key(server_case: Case, prompter: Prompter, cancel: CancelToken) -> bool:
    locked = [key for key in server_case.keys.found() if key.status is KeyStatus.LOCKED]
    for key in locked[:_MOST_PASSPHRASES]:
        explanation = f"The server may accept {key.location}, which is encrypted."
        for _ in range(_MOST_PASSPHRASES):
            question = Question("Enter the key's passphrase", explanation, (Field("Passphrase"),))
            if not (answers := prompter(question, cancel)):
                break
            try:
                server_case.keys.unlock(key.location, answers[0])
            except BootmedicError as error:
                explanation = str(error)
            else:
                return True
    return False
