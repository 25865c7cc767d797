"""Makes calls to AWS: bounded in time, cancellable, and failing only with a CloudError."""

import logging
import random
import threading
from typing import Any

from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import ConnectTimeoutError
from botocore.session import Session

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.api.protocol import Access, CloudError
from bootmedic.core.platforms.aws.connecting import connecting_within, watch_request
from bootmedic.core.platforms.aws.endpoints import SERVICES, approved_endpoints, region_of
from bootmedic.core.platforms.aws.errors import Attempt, Transient, translate
from bootmedic.core.platforms.aws.login import Login
from bootmedic.core.platforms.aws.marks import Item

# Its debug log holds signed requests and the answers that carry temporary keys.
logging.getLogger("botocore").propagate = False

PAUSES = (0.5, 1.0, 2.0)  # seconds, at most, before each new try of a throttled call
SHORTEST_WAIT = 15.0  # for an answer, however short the time allowed for connecting
GRACE = 2.0  # beyond the time to connect: for the name, TLS and a second address


class Client:
    def __init__(self, cluster: Cluster, access: Access) -> None:
        self._patience = max(access.timeout * 6, SHORTEST_WAIT)
        self._to_connect = access.timeout + GRACE
        self._services: dict[str, Any] = {}
        self._lock = threading.Lock()  # a session is not thread-safe, though its clients are
        self._profile = access.profile
        try:
            self.session = session = Session(profile=access.profile or None)
            self._profile = session.profile
            session.get_scoped_config()  # fails on an unknown profile
            self.region = region_of(cluster, session)
            self._endpoints = approved_endpoints(cluster, access, session)
            session.set_config_variable("region", self.region)
            session.set_config_variable("defaults_mode", "legacy")  # "auto" asks the metadata
            # As the default, it also binds the clients that fetch credentials.
            session.set_default_client_config(
                Config(
                    connect_timeout=access.timeout,
                    read_timeout=self._patience,
                    retries={"mode": "standard", "total_max_attempts": 1},
                    max_pool_connections=16,
                    user_agent_extra="bootmedic",
                )
            )
            self.login = Login(session, access, self._make)
        except Exception as error:
            raise translate(error, Attempt(self._profile)) from None

    def service(self, name: str) -> Any:
        with self._lock:
            if name not in self._services:
                self._services[name] = self._make(name)
                self._services[name].meta.events.register("before-send", watch_request)
            return self._services[name]

    def call(
        self,
        service: str,
        operation: str,
        cancel: CancelToken,
        *,
        retry: bool = True,
        **parameters: Any,
    ) -> Item:
        """Call `login.renew` first. A call that is not safe to repeat must turn `retry` off."""
        for pause in PAUSES if retry else ():
            try:
                return self._call_once(service, operation, cancel, parameters)
            except Transient:
                cancel.sleep(random.uniform(pause / 2, pause))
        return self._call_once(service, operation, cancel, parameters)

    def every(
        self, service: str, operation: str, key: str, cancel: CancelToken, **parameters: Any
    ) -> list[Item]:
        """The items of all pages. Each page is tried again by itself."""
        answered, asked = ("NextToken",) * 2 if service == "ec2" else ("NextMarker", "Marker")
        items: list[Item] = []
        tokens = set()
        while True:
            page = self.call(service, operation, cancel, **parameters)
            items += page.get(key, ())
            if not (token := page.get(answered)):
                return items
            if token in tokens:
                raise CloudError(f"The pages of {operation} never end.", "Check the endpoint.")
            tokens.add(token)
            parameters[asked] = token

    def _make(self, service: str, **options: Any) -> Any:
        return self.session.create_client(
            service, endpoint_url=self._endpoints.get(service), **options
        )

    def _call_once(
        self, service: str, operation: str, cancel: CancelToken, parameters: Item
    ) -> Item:
        endpoint = ""

        def send(scope: CancelToken) -> Item:
            nonlocal endpoint
            client = self.service(service)
            endpoint = client.meta.endpoint_url
            scope.check()
            with connecting_within(self._to_connect, scope.cancel):
                answer: Item = getattr(client, xform_name(operation))(**parameters)
            return answer

        try:
            with cancel.scope() as scope:
                # The SDK's own limit does not cover an answer that trickles.
                return scope.wait(spawn(lambda: send(scope), "aws"), self._patience)
        except Exception as error:
            cancel.check()
            if isinstance(error, Cancelled):
                error = ConnectTimeoutError(endpoint_url=endpoint)
            attempt = Attempt(self._profile, f"{SERVICES[service]}:{operation}", endpoint)
            raise translate(error, attempt) from None
