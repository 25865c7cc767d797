"""A small client of the Kubernetes API, over any stream. Each request has its own connection."""

import http.client
import json
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urlencode

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import reason
from bootmedic.core.kube.config import Kubeconfig
from bootmedic.core.kube.errors import (
    Expired,
    KubeError,
    NotFound,
    Unauthorized,
    Unreachable,
    certificate_error,
    status_error,
)
from bootmedic.core.kube.execution import PROTOCOLS, Execution
from bootmedic.core.kube.websocket import BROKEN, Rejected, WebSocket
from bootmedic.core.net import https
from bootmedic.core.net.duplex import DuplexTls
from bootmedic.core.net.stream import Stream
from bootmedic.core.sources.data import Data
from bootmedic.core.wording import host_port

# Gives a new stream to the API, and the hops before it. Raises Unreachable or Cancelled.
Dial = Callable[[CancelToken], tuple[Stream, tuple[str, ...]]]
Body = Mapping[str, object]

LARGEST_ANSWER = 32 << 20
PAGE = 250
MOST_PAGES = 80
_MOST_TRIES = 5


def object_path(collection: str, name: str, subresource: str = "") -> str:
    return f"{collection}/{quote(name, safe='')}{'/' * bool(subresource)}{subresource}"


class Client:
    """Methods block, may be called from several threads, and raise KubeError or Cancelled."""

    def __init__(self, config: Kubeconfig, dial: Dial, timeout: float, cancel: CancelToken) -> None:
        self.route: tuple[str, ...] = ()  # of the latest request
        self.server_time: datetime | None = None  # of the latest answer
        self._config = config
        self._dial = dial
        self._timeout = timeout
        self._cancel = cancel

    def get(self, path: str) -> Data:
        return self._request("GET", path)

    def find(self, path: str) -> Data | None:
        """None if the object, or its CRD, does not exist yet."""
        try:
            return self.get(path)
        except NotFound:
            return None

    def served(self, *collections: str) -> str | None:
        """The first of these versions of a collection that the API has."""
        return next((c for c in collections if self.find(f"{c}?limit=1") is not None), None)

    def items(self, *collections: str, page: int = PAGE) -> Iterator[Data]:
        """Every object in the first of these that the API has; nothing if it has none yet."""
        for collection in collections:
            if (answer := self.find(f"{collection}?limit={page}")) is None:
                continue
            for _ in range(MOST_PAGES):
                if not answer.has("items"):
                    raise KubeError("The API's answer is not a list.")
                yield from answer["items"]
                if not (token := answer["metadata"]["continue"].text):
                    return
                answer = self._next_page(collection, page, token)
            raise KubeError(f"The API lists more than {page * MOST_PAGES} objects.", "Use oc.")

    def patch(self, path: str, changes: Body) -> Data:
        """A merge patch: None deletes, and `metadata.resourceVersion` makes it conditional."""
        return self._request("PATCH", path, changes)

    def put(self, path: str, whole: Body) -> Data:
        return self._request("PUT", path, whole)

    def post(self, collection: str, whole: Body) -> Data:
        return self._request("POST", collection, whole)

    def delete(self, path: str, options: Body | None = None) -> bool:
        """False if it was gone already."""
        try:
            self._request("DELETE", path, options)
        except NotFound:
            return False
        return True

    def execute(self, path: str, *, counted: bool = False) -> Execution:
        """Starts a pod's `exec`. The caller closes it, and it may outlive this client."""
        config, cancel = self._config, self._cancel
        stream, self.route = self._dial(cancel)
        with self._in_plain_words(), ExitStack() as on_failure, cancel.on_cancel(stream.close):
            on_failure.callback(stream.close)
            stream.settimeout(self._timeout)
            tls = DuplexTls(stream, config.context, config.server_name)
            tls.shake_hands()
            socket, host = WebSocket(stream, tls), host_port(config.host, config.port)
            try:
                socket.upgrade(host, self._target(path), PROTOCOLS, self._identity())
            except Rejected as rejected:
                raise self._refusal(rejected.status, rejected.body) from None
            on_failure.pop_all()
        return Execution(socket, counted=counted)

    def _next_page(self, collection: str, page: int, token: str) -> Data:
        """etcd forgets old revisions every five minutes, and the API then offers today's."""

        def read(token: str) -> Data:
            query = urlencode({"limit": page, "continue": token}, errors="replace")
            return self.get(f"{collection}?{query}")

        try:
            return read(token)
        except Expired as expired:
            if not expired.token:
                raise
            return read(expired.token)

    def _request(self, method: str, path: str, body: Body | None = None) -> Data:
        self._cancel.check()
        status, content = self._patiently(method, self._message(method, path, body))
        if not 200 <= status < 300:
            raise self._refusal(status, content)
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(content), dict):
                return Data(parsed)
        raise KubeError("The answer is not the Kubernetes API's.", "Check what serves that port.")

    def _message(self, method: str, path: str, body: Body | None) -> bytes:
        config = self._config
        content = b"" if body is None else json.dumps(body).encode()
        fields = {
            "Host": host_port(config.host, config.port),
            "Connection": "close",
            "Accept": "application/json",
            **self._identity(),
        }
        if content:
            fields["Content-Type"] = f"application/{'merge-patch+' * (method == 'PATCH')}json"
            fields["Content-Length"] = str(len(content))
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        return f"{method} {self._target(path)} HTTP/1.1\r\n{head}\r\n".encode() + content

    def _identity(self) -> dict[str, str]:
        token = self._config.token
        return {"User-Agent": "bootmedic"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def _target(self, path: str) -> str:
        return quote(self._config.prefix + path, safe="/?&=%:,+")

    def _patiently(self, method: str, message: bytes) -> tuple[int, bytes]:
        """An API that is busy, starting or stopping says when to ask again."""
        deadline = time.monotonic() + self._timeout / 2
        for tries in range(1, _MOST_TRIES + 1):
            status, content, wait = self._exchange(method, message)
            # After an error of the server's own, a change may have been made.
            repeatable = status == 429 or (status >= 500 and method == "GET")
            if not (repeatable and wait.isdecimal()) or tries == _MOST_TRIES:
                break
            if time.monotonic() + float(wait) > deadline:
                break
            self._cancel.sleep(float(wait))
        return status, content

    def _exchange(self, method: str, message: bytes) -> tuple[int, bytes, str]:
        """The status, the body and Retry-After."""
        config, cancel = self._config, self._cancel
        stream, self.route = self._dial(cancel)
        with self._in_plain_words(), closing(stream), cancel.on_cancel(stream.close):
            tls = https.TlsStream(stream, config.context, config.server_name, self._timeout)
            tls.sendall(message)
            with http.client.HTTPResponse(tls, method=method) as response:  # type: ignore[arg-type]
                response.begin()
                content = _bounded(response)
        cancel.check()
        with suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(response.getheader("Date", ""))
            self.server_time = date if date.tzinfo else date.replace(tzinfo=UTC)
        return response.status, content, response.getheader("Retry-After", "")

    @contextmanager
    def _in_plain_words(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            raise certificate_error(error, self._config.server_name) from None
        except (*https.HTTP_ERRORS, *BROKEN, ValueError) as error:
            self._cancel.check()
            words = (getattr(error, "reason", None) or reason(error)).lower().replace("_", " ")
            raise Unreachable(
                f"The API accepted a connection, but gave no whole answer ({words}).",
                "It may be restarting: check again in a minute.",
            ) from None

    def _refusal(self, status: int, content: bytes) -> KubeError:
        error, until, now = (
            status_error(status, content),
            self._config.valid_until,
            self.server_time,
        )
        if isinstance(error, Unauthorized) and until and now and until < now:
            return Unauthorized(
                f"The client certificate in auth/kubeconfig expired on {until:%Y-%m-%d %H:%M} UTC, "
                f"and by the API's clock it is {now:%Y-%m-%d %H:%M}.",
                error.next_step,
            )
        return error


def _bounded(response: http.client.HTTPResponse) -> bytes:
    content = bytearray()
    while block := response.read1(1 << 16):
        content += block
        if len(content) > LARGEST_ANSWER:
            raise KubeError(
                f"The API's answer is larger than {LARGEST_ANSWER >> 20} MB.", "Use oc."
            )
    if response.length:
        raise EOFError("it was cut short")
    return bytes(content)
