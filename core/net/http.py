"""Writes HTTP/1.1 requests and reads their answers, one request to a connection.

h11's errors quote the line at fault, which may hold a token, so they never leave this module.
"""

from collections.abc import Iterator, Mapping

import h11

from bootmedic.core.net.tls import TlsStream

_LONGEST_HEAD = 64 << 10


class HttpError(OSError):
    """A request cannot be written as HTTP, or its answer is not HTTP or not whole."""


class Request:
    """A request as the bytes to send, in `data`. Raises HttpError."""

    def __init__(
        self, method: str, host: str, target: str, headers: Mapping[str, str], body: bytes = b""
    ) -> None:
        self.parser = h11.Connection(h11.CLIENT, _LONGEST_HEAD)
        fields = {"Host": host, **headers} | ({"Content-Length": str(len(body))} if body else {})
        try:
            head = h11.Request(method=method, target=target, headers=list(fields.items()))
        except (h11.LocalProtocolError, UnicodeError):
            raise HttpError("the request holds a character that HTTP does not allow") from None
        events = (head, h11.Data(body), h11.EndOfMessage())
        self.data = b"".join(self.parser.send(event) or b"" for event in events)


class Response:
    """An answer whose head has been read. Reading its body raises OSError."""

    def __init__(self, tls: TlsStream, parser: h11.Connection) -> None:
        self._events = _read_events(tls, parser)
        head = next(event for event in self._events if isinstance(event, h11.Response))
        self.status = head.status_code
        # The names are in lower case.
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}

    def blocks(self) -> Iterator[bytes]:
        """Yield the body as it arrives."""
        return (bytes(event.data) for event in self._events if isinstance(event, h11.Data))

    def read(self, limit: int) -> bytes:
        """Return the body, or only its first `limit` bytes."""
        body = bytearray()
        for block in self.blocks():
            body += block[: limit - len(body)]
            if len(body) == limit:
                break
        return bytes(body)


def send_request(
    tls: TlsStream,
    method: str,
    host: str,
    target: str,
    headers: Mapping[str, str] | None = None,
    body: bytes = b"",
) -> Response:
    """Send a request and read the head of its answer. Raises OSError."""
    fields = {"Connection": "close", "User-Agent": "bootmedic", **(headers or {})}
    request = Request(method, host, target, fields, body)
    tls.sendall(request.data)
    return Response(tls, request.parser)


def _read_events(tls: TlsStream, parser: h11.Connection) -> Iterator[object]:
    closed = False
    try:
        while not isinstance(event := parser.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                data = tls.recv()
                closed = not data
                parser.receive_data(data)
            else:
                yield event
    except h11.RemoteProtocolError:
        words = "the connection was closed early" if closed else "the answer is malformed"
        raise HttpError(words) from None
