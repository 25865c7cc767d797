"""Mends paramiko's transport for use as a shared jump. Its private methods are used only here.

paramiko keeps one error slot for all channels, drops the server's reason for refusing one, leaks
a channel that opens after its caller gave up, and can write to a channel after closing it.
"""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import paramiko
from paramiko.common import (
    OPEN_FAILED_CONNECT_FAILED,
    cMSG_CHANNEL_CLOSE,
    cMSG_CHANNEL_OPEN,
    cMSG_GLOBAL_REQUEST,
    cMSG_SERVICE_REQUEST,
    cMSG_USERAUTH_REQUEST,
)
from paramiko.packet import Packetizer

from bootmedic.core.concurrency.serial import SerialWorker
from bootmedic.core.net.stream import Stream
from bootmedic.core.ssh.banner import GREETING
from bootmedic.core.ssh.host_certificate import OfferedKey, read_certificate
from bootmedic.core.ssh.patterns import matches, permits

if TYPE_CHECKING:
    _Base = Any  # the stubs leave out the internals
    _AuthBase = Any
else:
    _Base = paramiko.ServiceRequestingTransport
    _AuthBase = paramiko.auth_handler.AuthOnlyHandler

# Unhandled, its log records would print tracebacks on the user's terminal.
logging.getLogger("paramiko").addHandler(logging.NullHandler())
logging.getLogger("paramiko").propagate = False

LOST = (OSError, EOFError, paramiko.SSHException)
# An unanswered open holds a socket on the jump host for about two minutes.
_MOST_ABANDONED = 64


class ForwardRefused(Exception):
    """The host would not, or could not, connect onwards."""

    def __init__(self, code: int, words: str) -> None:
        super().__init__(words)
        self.prohibited = code != OPEN_FAILED_CONNECT_FAILED
        self.words = words


@dataclass
class Forward:
    """A request that the host connect onwards, and its answer."""

    destination: tuple[str, int]
    channel: paramiko.Channel
    asked_at: float = field(default_factory=time.monotonic)
    answer: Future[paramiko.Channel] = field(default_factory=Future)
    abandoned: bool = False


class _EveryChannel(dict[int, bool]):
    """Replaces paramiko's record of each channel ever used, which grows during a long watch."""

    def __contains__(self, number: object) -> bool:
        return True

    def __setitem__(self, number: int, seen: bool) -> None:
        pass


class _Outbox:
    """One channel's view of the transport, which says whose each message is.

    paramiko sends a channel's messages outside its lock, so data can follow the close. sshd then
    ends the whole connection, or gives the data to the next channel that got the same number.
    """

    def __init__(self, transport: "Transport") -> None:
        self.closed = False
        self.in_background = False
        self._transport = transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _send_user_message(self, message: Any) -> None:
        message.outbox = self
        if self.in_background:
            self._transport.send_in_background(message)
        else:
            self._transport._send_user_message(message)


class _Packetizer(Packetizer):
    def start_handshake(self, timeout: float) -> None:
        """Start no timer, which would be a thread: `Logins` times the key exchange."""


class _AuthHandler(_AuthBase):  # type: ignore[misc]
    def send_auth_request(
        self, user: str, method: str, finish: Callable[[paramiko.Message], None] | None = None
    ) -> Any:
        """Send a request. paramiko listens only after sending, and can miss a quick answer."""
        self.auth_method, self.username = method, user
        message = _message(cMSG_USERAUTH_REQUEST).add_string(user).add_string("ssh-connection")
        message.add_string(method)
        if finish:
            finish(message)
        self.auth_event = threading.Event()
        with self.transport.lock:
            self.transport._send_message(message)
        return self.wait_for_response(self.auth_event)


class _Wire:
    """Hands paramiko a stream whose greetings were already exchanged."""

    def __init__(self, stream: Stream, received: bytes) -> None:
        self.heard_at = time.monotonic()
        self.settimeout = stream.settimeout
        self._stream = stream
        self._received = received
        self._greeted = False
        self._closed = False

    def recv(self, size: int) -> bytes:
        if self._received:
            data, self._received = self._received[:size], self._received[size:]
            return data
        data = self._stream.recv(size)
        self.heard_at = time.monotonic()
        return data

    def send(self, data: bytes) -> int:
        if not self._greeted:
            self._greeted = True
            return len(data)
        return self._stream.send(data)

    def close(self) -> None:
        self._closed = True
        with suppress(*LOST):
            self._stream.close()


class Transport(_Base):  # type: ignore[misc]
    """Carries one SSH connection. Sending may block, so the event loop leaves it to `sender`."""

    _active_check_timeout = 1.0  # closing wakes the reader, so it need not poll ten times a second

    def __init__(
        self, stream: Stream, received: bytes, host_key_types: list[str], allowed_types: str = ""
    ) -> None:
        """`host_key_types` are patterns, best first. `allowed_types` is HostKeyAlgorithms."""
        self._wire = _Wire(stream, received)
        super().__init__(self._wire, packetizer_class=_Packetizer)
        self.sender = SerialWorker("ssh sender")
        self.name = "ssh"
        self.local_version = GREETING
        self.channels_seen = _EveryChannel()
        self._forwards: dict[int, Forward] = {}
        self._forwards_lock = threading.Lock()
        self._service_accepted = threading.Event()
        options = self.get_security_options()
        options.ciphers = sorted(options.ciphers, key=lambda cipher: "gcm" not in cipher)
        self._host_key_types = _ranked(super().preferred_keys, host_key_types, allowed_types)

    @property
    def preferred_keys(self) -> list[str]:
        """The host key types to ask for. paramiko would put every certificate last."""
        return list(self._host_key_types)

    @property
    def offered_key(self) -> OfferedKey:
        key = self.host_key
        certificate = read_certificate(key.public_blob.key_blob) if key.public_blob else None
        return OfferedKey(key.asbytes(), key.get_bits(), certificate)

    @property
    def heard_at(self) -> float:
        return self._wire.heard_at

    def start_client(self, event: threading.Event) -> None:
        self._wire.heard_at = time.monotonic()
        super().start_client(event)

    def run(self) -> None:
        try:
            super().run()
        finally:
            self._wire.close()
            self._service_accepted.set()
            with self._forwards_lock:
                forwards, self._forwards = self._forwards, {}
            for forward in forwards.values():
                forward.answer.set_exception(EOFError())
            # Cycles from hundreds of logins would make one long pause of the garbage collector.
            self._handler_table.clear()
            if self.saved_exception:
                self.saved_exception.__traceback__ = None

    def close(self) -> None:
        super().close()
        self._wire.close()

    def ensure_session(self) -> None:
        """Request the login service. paramiko polls for it, for ever if the connection drops."""
        if not self._service_accepted.is_set():
            self._send_message(_message(cMSG_SERVICE_REQUEST).add_string("ssh-userauth"))
            self._service_accepted.wait(self.auth_timeout)
            self.auth_handler = self.get_auth_handler()
        if not (self.active and self._service_userauth_accepted):
            raise EOFError

    def ping(self) -> None:
        """Ask for a sign of life, without blocking. Any answer moves `heard_at`."""
        message = _message(cMSG_GLOBAL_REQUEST).add_string("keepalive@openssh.com")
        self.send_in_background(message.add_boolean(True))

    def send_in_background(self, message: paramiko.Message) -> None:
        self.sender.submit(partial(self._send_user_message, message))

    def pending_forwards(self) -> list[Forward]:
        with self._forwards_lock:
            return list(self._forwards.values())

    def request_forward(self, host: str, port: int) -> Forward:
        """Ask the host to connect onwards, without blocking. Raises EOFError."""
        with self._forwards_lock:
            if not self.active:
                raise EOFError
            abandoned = [forward for forward in self._forwards.values() if forward.abandoned]
            for forward in abandoned if len(abandoned) >= _MOST_ABANDONED else ():
                if forward.destination == (host, port):
                    forward.abandoned = False
                    return forward
            with self.lock:
                number = self._next_channel()
                channel = paramiko.Channel(number)
                self._channels.put(number, channel)
                channel._set_transport(self)  # type: ignore[attr-defined]
                channel._set_window(self.default_window_size, self.default_max_packet_size)  # type: ignore[attr-defined]
            forward = self._forwards[number] = Forward((host, port), channel)
        message = _message(cMSG_CHANNEL_OPEN).add_string("direct-tcpip").add_int(number)
        message.add_int(self.default_window_size).add_int(self.default_max_packet_size)
        message.add_string(host).add_int(port).add_string("127.0.0.1").add_int(0)
        self.send_in_background(message)
        return forward

    def abandon(self, forward: Forward) -> None:
        with self._forwards_lock:
            forward.abandoned = True
            answered = forward.channel.chanid not in self._forwards
        if answered:
            self.close_forward(forward.channel)

    def close_forward(self, channel: Any) -> None:
        """Close a forwarded channel without blocking."""
        if isinstance(channel.transport, _Outbox):  # else it never opened
            channel.transport.in_background = True
            channel.close()

    def get_auth_handler(self) -> Any:
        return _AuthHandler(self)

    def _send_message(self, message: paramiko.Message) -> None:
        """Drop what follows a channel's close. paramiko's `clear_to_send_lock` is held here."""
        if outbox := getattr(message, "outbox", None):
            if outbox.closed:
                return
            outbox.closed = message.asbytes()[:1] == cMSG_CHANNEL_CLOSE
        super()._send_message(message)

    def _give_outbox(self, channel: Any) -> None:
        if channel is not None and channel.transport is self:
            channel.transport = _Outbox(self)

    def _parse_channel_open(self, message: paramiko.Message) -> None:
        super()._parse_channel_open(message)
        for channel in self._channels.values():
            self._give_outbox(channel)

    def _parse_service_accept(self, message: paramiko.Message) -> None:
        super()._parse_service_accept(message)
        self._service_accepted.set()

    def _parse_channel_open_success(self, message: paramiko.Message) -> None:
        number = message.get_int()
        message.rewind()
        self._give_outbox(self._channels.get(number))
        super()._parse_channel_open_success(message)
        with self._forwards_lock:
            forward = self._forwards.pop(number, None)
            unwanted = forward is not None and forward.abandoned
        if forward is not None:
            forward.answer.set_result(forward.channel)
            if unwanted:
                self.close_forward(forward.channel)

    def _parse_channel_open_failure(self, message: paramiko.Message) -> None:
        number, code, words = message.get_int(), message.get_int(), message.get_binary()
        with self._forwards_lock:
            forward = self._forwards.pop(number, None)
        if forward is None:
            message.rewind()
            super()._parse_channel_open_failure(message)
        else:
            self._channels.delete(number)
            forward.answer.set_exception(ForwardRefused(code, words.decode(errors="replace")))


def _ranked(names: Iterable[str], wanted: list[str], allowed: str) -> list[str]:
    def key_type(name: str) -> str:
        return re.sub(r"^rsa-sha2-\d+", "ssh-rsa", name)

    def rank(name: str) -> int:
        return next((n for n, w in enumerate(wanted) if matches(key_type(name), [w])), len(wanted))

    # Who lists ssh-rsa gets the same key, with a better signature.
    listed = allowed.split(",")
    return sorted((n for n in names if permits(allowed, n) or key_type(n) in listed), key=rank)


def close_channel(channel: paramiko.Channel) -> None:
    with suppress(*LOST):
        channel.close()


def _message(kind: bytes) -> Any:
    return paramiko.Message().add_byte(kind)
