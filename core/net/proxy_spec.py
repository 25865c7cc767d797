"""Parses a proxy's address: `http://[USER@]HOST:PORT` or `socks5://[USER@]HOST:PORT`."""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.host import canonical_address
from bootmedic.core.wording import host_port

_DEFAULT_PORTS = {"http": 3128, "socks5": 1080}
_SPELLING = "Write it as http://[USER@]HOST:PORT or socks5://[USER@]HOST:PORT."


@dataclass(frozen=True, slots=True)
class Proxy:
    """Where a proxy listens, and the user to log in as."""

    scheme: str
    host: str
    port: int
    user: str | None = None

    @property
    def destination(self) -> str:
        return host_port(self.host, self.port)


def parse_proxy(text: str) -> Proxy | None:
    """Return None for no text. An UnusableInput never repeats the text: it may hold a password."""
    if not (text := text.strip()):
        return None
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        scheme = url.scheme.removesuffix("h")  # names are always left to the proxy
        host, port = canonical_address(url.hostname or ""), url.port or _DEFAULT_PORTS[scheme]
    except (ValueError, KeyError):
        host = None
    if host is None:
        raise UnusableInput("That is not the address of a proxy.", _SPELLING)
    if url.password is not None:
        raise UnusableInput(
            "The proxy's address holds a password, which would be stored as it is.",
            "Leave it out: bootmedic asks for it, or reads BOOTMEDIC_PROXY_PASSWORD.",
        )
    return Proxy(scheme, host, port, unquote(url.username) if url.username else None)
