"""What the API's conventions ask of a client, on answers that a quiet server never gives."""

import json
import socket
import ssl
from contextlib import suppress

import pytest
from cryptography import x509

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.kube import errors, paths
from bootmedic.core.kube.client import Client
from bootmedic.core.kube.config import Kubeconfig
from bootmedic.core.net.dialer import SocketStream
from bootmedic.core.practice.pki import CertKey
from bootmedic.core.practice.web import server_context

NAME = "api.example.com"
FINE = (200, {"kind": "Status"}, "")


def scripted(*answers):
    """A client, and the first line of each request that it has made."""
    pair, left, asked = CertKey.issue("CN=api", names=(x509.DNSName(NAME),)), list(answers), []
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(cadata=pair.certificate_pem.decode())

    def serve(end):
        with suppress(OSError), server_context(pair).wrap_socket(end, server_side=True) as tls:
            asked.append(tls.recv(1 << 14).split(b" HTTP/")[0].decode())
            status, body, wait = left.pop(0)
            text = json.dumps(body)
            head = f"Content-Length: {len(text)}\r\n" + f"Retry-After: {wait}\r\n" * bool(wait)
            tls.sendall(f"HTTP/1.1 {status} X\r\n{head}\r\n{text}".encode())

    def dial(cancel):
        ours, theirs = socket.socketpair()
        spawn(lambda: serve(theirs), "scripted API")
        return SocketStream(ours), ()

    return Client(Kubeconfig(NAME, 6443, "", NAME, trusting), dial, 60, CancelToken()), asked


def page(name, token=""):
    return 200, {"metadata": {"continue": token}, "items": [name]}, ""


def test_a_busy_api_is_asked_again_when_it_says():
    client, asked = scripted((429, {}, "0"), (503, {}, "0"), FINE, (429, {}, "0"), FINE)

    assert client.get(paths.NODES)["kind"].text == "Status"
    assert client.post(paths.NODES, {"a": 1})["kind"].text == "Status"
    assert len(asked) == 5


@pytest.mark.parametrize(
    ("status", "wait", "tries"),
    [(429, "0", 5), (429, "", 1), (429, "31", 1), (429, "soon", 1), (504, "0", 1)],
)
def test_but_not_for_ever_nor_for_a_change_that_may_have_been_made(status, wait, tries):
    client, asked = scripted(*[(status, {}, wait)] * 9)

    with pytest.raises(errors.Unavailable):
        client.post(paths.NODES, {"a": 1})
    assert len(asked) == tries


def test_a_list_goes_on_after_its_revision_has_expired():
    gone = (410, {"metadata": {"continue": "fresh"}}, "")
    client, asked = scripted(page("a", "old"), gone, page("b", "old"), (410, {}, ""))
    items = client.items(paths.NODES)

    assert [next(items).text, next(items).text] == ["a", "b"]
    assert asked[-1].endswith("continue=fresh")
    with pytest.raises(errors.Expired):
        next(items)
