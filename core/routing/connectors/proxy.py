"""Dials a host through the HTTP or SOCKS proxy that the user has set."""

import shutil
from dataclasses import dataclass

from bootmedic.core.model.observation import PROXY, RouteKind
from bootmedic.core.net.proxy import Proxies
from bootmedic.core.net.proxy_spec import Proxy
from bootmedic.core.net.stream import AsyncStream
from bootmedic.core.routing.connectors.protocol import Destination, Provider, Tools
from bootmedic.core.ssh.connector import Connector, Dial, SshOptions
from bootmedic.core.ssh.host_config import HostConfig


class ProxyProvider(Provider):
    """Offers the proxy beside every direct route."""

    def __init__(self, tools: Tools) -> None:
        self._proxies = Proxies(tools.dialer, tools.prompter)

    def offer(self, destination: Destination) -> Connector | None:
        if destination.proxy is None or destination.config.proxy_command:
            return None
        return _ProxyConnector(self._proxies, destination.proxy)

    def forget_refusals(self) -> None:
        self._proxies.forget_refusals()


@dataclass(frozen=True)
class _ProxyConnector(Connector):
    proxies: Proxies
    proxy: Proxy
    label = PROXY
    kind = RouteKind.CHOSEN

    async def open(self, dial: Dial) -> AsyncStream:
        await self.proxies.prepare(self.proxy)
        config = dial.config
        return await self.proxies.connect(self.proxy, config.hostname, config.port, dial.begin())

    def ssh_options(self, config: HostConfig, *, windows: bool) -> SshOptions:
        proxy = self.proxy
        # Only OpenBSD's nc knows -X. Red Hat's is ncat, which alone logs in to both kinds of proxy.
        if proxy.user or windows or shutil.which("ncat"):
            words = ("ncat", "--proxy", proxy.destination, "--proxy-type", proxy.scheme)
        else:
            protocol = "connect" if proxy.scheme == "http" else "5"
            words = ("nc", "-X", protocol, "-x", proxy.destination)
        login = f"The proxy needs ncat, and NCAT_PROXY_AUTH={proxy.user}:PASSWORD set."
        command = (*words, config.hostname, str(config.port))
        return SshOptions(command, note=login if proxy.user else "")
