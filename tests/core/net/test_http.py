"""HTTP and TLS over a stream, on answers that a healthy server never gives."""

import socket
import threading
import traceback
from contextlib import suppress

import pytest

from bootmedic.core.net.dialer import SocketStream
from bootmedic.core.net.http import HttpError, encode_request, send_request
from bootmedic.core.net.tls import TlsStream, unverified_context
from bootmedic.core.practice.pki import CertKey
from bootmedic.core.practice.web import server_context

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"


@pytest.fixture
def connect():
    """Starts a TLS server that runs a function, and returns the client's end."""
    ours, theirs = socket.socketpair()
    context, threads = server_context(CertKey.issue("CN=server")), []

    def start(behave, timeout=30):
        def serve():
            with suppress(OSError), context.wrap_socket(theirs, server_side=True) as tls:
                behave(tls)

        threads.append(threading.Thread(target=serve))
        threads[0].start()
        return TlsStream(SocketStream(ours), unverified_context(), None, timeout)

    yield start
    SocketStream(ours).close()
    threads[0].join()


def answering(answer):
    def behave(tls):
        tls.recv(1 << 14)
        tls.sendall(answer)

    return behave


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 3\r\n\r\nabc",
        CHUNKED + b"1\r\nc\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\n\nabc",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"\r\nabc",
    ],
)
def test_a_body_is_read_however_it_is_framed(connect, answer):
    response = send_request(connect(answering(answer)), "GET", "example.com", "/")

    assert (response.status, response.read(100)) == (200, b"abc")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"", "closed early"),
        (OK + b"Content-Length: 3\r\n\r\nab", "closed early"),
        (CHUNKED, "closed early"),
        (b"SSH-2.0-sesame\r\n\r\n", "malformed"),
        (OK + b"Cookie: " + b"sesame" * 20_000, "malformed"),
    ],
    ids=["nothing", "half a body", "no last chunk", "not HTTP", "endless head"],
)
def test_a_broken_answer_is_an_error_that_does_not_quote_it(connect, answer, words):
    with pytest.raises(HttpError, match=words) as error:
        send_request(connect(answering(answer)), "GET", "example.com", "/").read(100)

    assert "sesame" not in "".join(traceback.format_exception(error.value))


def test_reading_stops_at_the_limit(connect):
    response = send_request(connect(answering(CHUNKED)), "GET", "example.com", "/")

    assert response.read(1) == b"a"


@pytest.mark.parametrize("value", ["sesame\r\nHost: other", "sesame\0", "sesamé"])
def test_a_value_that_could_add_a_header_is_refused_and_not_quoted(value):
    with pytest.raises(HttpError) as error:
        encode_request("GET", "example.com", "/", {"Authorization": value})

    assert "sesam" not in "".join(traceback.format_exception(error.value))


def test_the_timeout_ends_an_answer_that_never_does(connect):
    def endless(tls):
        answering(OK + b"\r\n")(tls)
        while True:
            tls.sendall(b"x")

    with pytest.raises(TimeoutError):
        sum(map(len, send_request(connect(endless, 0.5), "GET", "example.com", "/").blocks()))


def test_reading_goes_on_while_a_sender_is_blocked(connect):
    def echo(tls):
        while data := tls.recv(1 << 14):
            tls.sendall(data)

    tls, sent, received = connect(echo), bytes(range(256)) * 20_000, bytearray()
    tls.clear_deadline()
    sender = threading.Thread(target=tls.sendall, args=(sent,))
    sender.start()
    while len(received) < len(sent):
        received += tls.recv()
    sender.join()

    assert received == sent
