"""Opens one connection through a host, and carries its bytes."""

import socket
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass

import paramiko

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.model.host import canonical_address
from bootmedic.core.net.dialer import refuse_metadata_service
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.transport import LOST, Forward, ForwardRefused, close_channel
from bootmedic.core.wording import host_port, listing

LOOPBACK = "127.0.0.1"
_BLOCK = 1 << 16


class NoAnswer(BootmedicError):
    """The host tried to connect, and could not."""


@dataclass(frozen=True, slots=True)
class Target:
    """An address and a port, as the host dials them."""

    address: str
    port: int

    def __str__(self) -> str:
        return host_port(self.address, self.port)


def parse_port(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 6 and 0 < int(text) < 65536):
        raise UnusableInput(f"{text!r} is not a port.", "Use a number from 1 to 65535.")
    return int(text)


def parse_target(text: str) -> Target:
    """Parse `[ADDRESS:]PORT`. With no address, it is the host's own loopback."""
    written, colon, port = text.strip().rpartition(":")
    address = canonical_address(written) if colon else LOOPBACK
    if address is None or (":" in written and not written.startswith("[")):
        raise UnusableInput(
            f"{text!r} is not an address and a port.",
            "Write it as 9090, 192.0.2.20:6443 or [2001:db8::20]:6443.",
        )
    try:
        refuse_metadata_service(address)
    except Failure as failure:
        raise UnusableInput(f"{failure.detail}.", "Choose another address.") from None
    return Target(address, parse_port(port))


def open_first(
    link: SshConnection, targets: Sequence[Target], timeout: float, cancel: CancelToken
) -> tuple[Target, paramiko.Channel]:
    """Dial all at once from the host, and keep the first to answer. Raises BootmedicError."""
    asked: dict[Target, Forward] = {}
    settled: Future[None] = Future()

    def settle(answer: Future[paramiko.Channel]) -> None:
        if not answer.exception() or all(f.answer.done() for f in asked.values()):
            with suppress(InvalidStateError):
                settled.set_result(None)

    winner = None
    try:
        for target in targets:
            with suppress(Failure, *LOST):
                refuse_metadata_service(target.address)
                asked[target] = link.transport.request_forward(target.address, target.port)
        for forward in asked.values():
            forward.answer.add_done_callback(settle)
        with suppress(TimeoutError):
            cancel.wait(settled, timeout if asked else 0)
        errors = {t: f.answer.exception() for t, f in asked.items() if f.answer.done()}
        winner = next((target for target, error in errors.items() if error is None), None)
    finally:
        for target, forward in asked.items():
            if target != winner and not (forward.answer.done() and forward.answer.exception()):
                link.transport.abandon(forward)
    if winner is None:
        refusals = [error for error in errors.values() if isinstance(error, ForwardRefused)]
        raise _failure(link, targets, refusals)
    return winner, asked[winner].channel


def _failure(
    link: SshConnection, targets: Sequence[Target], refusals: Sequence[ForwardRefused]
) -> BootmedicError:
    where = listing([str(target) for target in targets], 3, "or")
    if dead := link.first_dead():
        return BootmedicError(f"The connection to {dead.host} was lost.", "Try again.")
    if sum(refusal.prohibited for refusal in refusals) == len(targets):
        return BootmedicError(
            f"{link.host} does not allow forwarding to {where}.",
            "Go through another host, or have `AllowTcpForwarding` and `PermitOpen` changed there.",
        )
    words = next((r.words.lower()[:80] for r in refusals if not r.prohibited), "no answer")
    return NoAnswer(f"{link.host} cannot connect to {where}: {words}.", "Check that it listens.")


def carry(client: socket.socket, channel: paramiko.Channel, cancel: CancelToken) -> None:
    """Copy bytes until both directions have ended. One may end long before the other."""

    def hang_up() -> None:
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)

    def outward() -> None:
        try:
            while data := client.recv(_BLOCK):
                # A server that stops reading may still have an answer on its way.
                with suppress(*LOST):
                    channel.sendall(data)
                    continue
                return
            channel.shutdown_write()
        except LOST:
            close_channel(channel)

    with cancel.on_cancel(hang_up):
        sending = spawn(outward, "tunnel out")
        with suppress(*LOST):
            while data := channel.recv(_BLOCK):
                client.sendall(data)
            if not channel.closed:
                client.shutdown(socket.SHUT_WR)
                sending.result()
        hang_up()
        close_channel(channel)
        sending.result()
