"""TLS over any stream, for a long conversation in which one thread reads while others write."""

import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from bootmedic.core.net.stream import Stream, send_all

T = TypeVar("T")
_BLOCK = 1 << 16


class DuplexTls:
    """Methods wait as long as the stream does, and raise OSError or EOFError."""

    def __init__(self, stream: Stream, context: ssl.SSLContext, name: str) -> None:
        self._stream = stream
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name)
        self._state = threading.Lock()  # never held while the stream blocks
        self._order = threading.Lock()

    def shake_hands(self) -> None:
        self._fed(self._tls.do_handshake, lambda: self.sendall(b""))

    def recv(self) -> bytes:
        try:
            return self._fed(lambda: self._tls.read(_BLOCK), lambda: None)
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return b""

    def sendall(self, data: bytes) -> None:
        with self._order:
            with self._state:
                if data:
                    self._tls.write(data)
                sealed = self._outgoing.read()
            send_all(self._stream, sealed)

    def _fed(self, step: Callable[[], T], before_waiting: Callable[[], None]) -> T:
        while True:
            with self._state, suppress(ssl.SSLWantReadError):
                return step()
            before_waiting()
            data = self._stream.recv(_BLOCK)
            with self._state:
                if data:
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
