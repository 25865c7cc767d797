"""Lists the kinds of first hop. A debug pod comes and goes, so it joins `Network.connectors`."""

from collections.abc import Callable

from bootmedic.core.routing.connectors.command import CommandConnector
from bootmedic.core.routing.connectors.direct import DirectConnector
from bootmedic.core.routing.connectors.protocol import Provider, Tools
from bootmedic.core.routing.connectors.proxy import ProxyProvider

PROVIDERS: list[Callable[[Tools], Provider]] = [
    DirectConnector,
    ProxyProvider,
    CommandConnector,
]
