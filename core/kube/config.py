"""Reads a kubeconfig. It is a stranger's data: no program or file that it names is used."""

import re
import ssl
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlsplit

from cryptography import x509

from bootmedic.core.kube.errors import BadKubeconfig
from bootmedic.core.model.host import canonical_address
from bootmedic.core.net.tls import load_key_pair, trust_usual_authorities
from bootmedic.core.sources.data import Data
from bootmedic.core.storage.temporary import NoTemporarySpace

_TOKEN = re.compile(r"[!-~]+")  # anything else could add a header
_PREFIX = re.compile(r"(/[\w.~%:-]+)*", re.ASCII)
_NOT_FOLLOWED = {
    "exec": "a program (exec)",
    "auth-provider": "an auth provider",
    "client-certificate": "a file (client-certificate)",
    "client-key": "a file (client-key)",
    "tokenFile": "a file (tokenFile)",
}
_EMBED = (
    "Use the kubeconfig that the installer wrote, or one that holds its certificates or token "
    "itself, as `oc config view --flatten --minify` prints it."
)


@dataclass(frozen=True)
class Kubeconfig:
    """Where the API is, and how to verify it and log in to it."""

    host: str
    port: int
    prefix: str  # of every path
    server_name: str  # what the certificate must be for, whichever address is dialled
    context: ssl.SSLContext
    token: str = field(default="", repr=False)
    valid_until: datetime | None = None  # the client certificate


def read_kubeconfig(document: Data) -> Kubeconfig:
    """Read the current context's server and login. Raises BadKubeconfig."""
    context = _entry(document, "context", document["current-context"].text)
    cluster = _entry(document, "cluster", context["cluster"].text)
    user = _entry(document, "user", context["user"].text)
    host, port, prefix = _server(cluster["server"].text)
    certificate, key = user["client-certificate-data"].base64, user["client-key-data"].base64
    token = user["token"].text.strip()
    if token and not _TOKEN.fullmatch(token):
        raise _bad("has a damaged token")
    if not (token or (certificate and key)):
        ignored = next((what for name, what in _NOT_FOLLOWED.items() if user[name]), None)
        raise _bad(
            f"logs in through {ignored}, which bootmedic never follows"
            if ignored
            else "holds no client certificate or token"
        )
    tls, valid_until = _verifying(cluster), None
    if certificate and key:
        try:
            load_key_pair(tls, certificate, key)
            valid_until = x509.load_pem_x509_certificate(certificate).not_valid_after_utc
        except (OSError, ValueError, x509.InvalidVersion):
            raise _bad("has a damaged client certificate or key") from None
        except NoTemporarySpace as error:
            raise BadKubeconfig(error.cause, error.next_step) from error
    name = canonical_address(cluster["tls-server-name"].text) or host
    return Kubeconfig(host, port, prefix, name, tls, token, valid_until)


def _entry(document: Data, kind: str, name: str) -> Data:
    entries = list(document[f"{kind}s"])
    if not name and len(entries) == 1:
        return entries[0][kind]
    return next((entry[kind] for entry in entries if entry["name"].text == name), Data())


def _server(text: str) -> tuple[str, int, str]:
    try:
        url = urlsplit(text)
        host, port = canonical_address(url.hostname or ""), url.port or 443
    except ValueError:
        host = None
    if host is None or url.scheme != "https" or not _PREFIX.fullmatch(url.path.rstrip("/")):
        raise _bad("names no https server for its current context")
    return host, port, url.path.rstrip("/")


def _verifying(cluster: Data) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as in Go, any listed one is an anchor
    if authority := cluster["certificate-authority-data"]:
        try:
            context.load_verify_locations(cadata=authority.base64.decode("ascii", "ignore"))
        except (OSError, ValueError):
            raise _bad("has a damaged certificate authority") from None
    elif cluster["certificate-authority"]:
        raise _bad("keeps its certificate authority in a file, which bootmedic never follows")
    elif cluster["insecure-skip-tls-verify"]:
        raise _bad("turns off the check of the API's certificate, which bootmedic never does")
    else:
        trust_usual_authorities(context)
    return context


def _bad(what: str) -> BadKubeconfig:
    return BadKubeconfig(f"auth/kubeconfig {what}.", _EMBED)
