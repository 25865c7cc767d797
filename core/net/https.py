"""TLS and one HTTP request over any stream, so that they work through jump hosts."""

import http.client
import io
import secrets
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, TypeVar

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from bootmedic.core.net.stream import Stream, send_all
from bootmedic.core.storage.temporary import temporary_folder, temporary_space

T = TypeVar("T")

HTTP_ERRORS = (OSError, EOFError, http.client.HTTPException)


def unverified_context() -> ssl.SSLContext:
    """For health checks, which send nothing and trust nothing."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def trust_usual_authorities(context: ssl.SSLContext) -> ssl.SSLContext:
    """A frozen Python looks for the system's only where the computer that built it had them."""
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    context.load_default_certs()
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    return context


def load_key_pair(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    """`ssl` loads keys only from files, so the file is encrypted with a throwaway password.

    Raises ValueError or OSError for a damaged pair, and NoTemporarySpace.
    """
    password = secrets.token_hex(32).encode()
    try:
        loaded = serialization.load_pem_private_key(key, None, unsafe_skip_rsa_key_validation=True)
    except (TypeError, UnsupportedAlgorithm) as error:
        raise ValueError("the key is encrypted, or of an unknown type") from error
    sealed = loaded.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password),
    )
    with ExitStack() as stack:
        with temporary_space("Loading a client certificate"):
            file = stack.enter_context(temporary_folder("bootmedic-")) / "pair.pem"
            file.write_bytes(certificate + b"\n" + sealed)
        context.load_cert_chain(file, password=password)


class TlsStream(io.RawIOBase):
    """`timeout` bounds the whole conversation, however slowly the server drips."""

    def __init__(
        self, stream: Stream, context: ssl.SSLContext, name: str | None, timeout: float
    ) -> None:
        self._stream = stream
        self._deadline = time.monotonic() + timeout
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name)
        self._drive(self._tls.do_handshake)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._drive(lambda: self._tls.read(len(buffer)))
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return 0
        buffer[: len(data)] = data
        return len(data)

    def sendall(self, data: bytes) -> None:
        self._drive(lambda: self._tls.write(data))

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def _drive(self, step: Callable[[], T]) -> T:
        while True:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError("timed out")
            self._stream.settimeout(left)
            try:
                result = step()
            except ssl.SSLWantReadError:
                send_all(self._stream, self._outgoing.read())
                if data := self._stream.recv(1 << 16):
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
            else:
                send_all(self._stream, self._outgoing.read())
                return result


def get(
    tls: TlsStream, host: str, path: str, headers: Mapping[str, str] | None = None
) -> http.client.HTTPResponse:
    """Raises one of HTTP_ERRORS, as does reading the response."""
    fields = {"Host": host, "Connection": "close", "User-Agent": "bootmedic", **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    tls.sendall(f"GET {path} HTTP/1.1\r\n{head}\r\n".encode())
    response = http.client.HTTPResponse(tls, method="GET")  # type: ignore[arg-type]
    response.begin()
    return response
