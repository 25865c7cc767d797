"""Opens clients for a cluster's API, with the install directory's kubeconfig."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube.client import Client
from bootmedic.core.kube.config import read_kubeconfig
from bootmedic.core.kube.errors import KubeError
from bootmedic.core.kube.routes import ApiRoutes
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.routing.network import Network
from bootmedic.core.sources.install_dir import InstallDirectory

_LONGEST_REQUEST = 3  # times --timeout, once the API has shown that it is alive


@dataclass(frozen=True)
class ApiAccess:
    """Reaches the API over whichever of the network's routes works."""

    directory: InstallDirectory
    mode: Mode
    network: Network
    timeout: float

    @property
    def obstacle(self) -> KubeError | None:
        """Return why the API may not be asked at all, or None if it may."""
        if not self.directory.credentials.kubeconfig:
            return KubeError("There is no auth/kubeconfig.", "Open the install directory itself.")
        if self.mode is not Mode.LIVE:
            return KubeError(
                "This case is not connected.", "Open it without --offline, or connect."
            )
        destroyed = self.directory.progress.outcome is Outcome.DESTROYED
        return KubeError("This cluster has been destroyed.") if destroyed else None

    @property
    def server_name(self) -> str:
        """Return the API's name, as the kubeconfig gives it. Raises KubeError."""
        return read_kubeconfig(self.directory.credentials.kubeconfig).server_name

    @contextmanager
    def client(self, cancel: CancelToken) -> Iterator[Client]:
        """Yield a client over a route that has just worked. Raises KubeError."""
        if obstacle := self.obstacle:
            raise obstacle
        config = read_kubeconfig(self.directory.credentials.kubeconfig)
        routes = ApiRoutes(config, lambda: self.network.connections, self.timeout)
        with cancel.scope() as scope:
            yield Client(config, routes.working(scope), self.timeout * _LONGEST_REQUEST, scope)
