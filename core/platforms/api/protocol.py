"""What the rest of the engine needs from a cloud."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, Refusal
from bootmedic.core.model.cloud import CloudFacts
from bootmedic.core.model.cluster import Cluster


class CloudError(BootmedicError):
    """Nothing could be asked, or this one call failed. It never holds a secret."""


class Unavailable(CloudError):
    """The cloud gave no answer, so it has not judged the login and may be asked again."""


class EndpointUnapproved(CloudError):
    """Only the install directory names these endpoints: they get credentials after a yes."""

    def __init__(self, urls: tuple[str, ...]) -> None:
        super().__init__(
            f"The install directory names its own cloud endpoint: {', '.join(urls)}.",
            "If you trust it with your credentials, approve it in the window, or pass "
            "--trust-endpoints.",
        )
        self.urls = urls


@dataclass(frozen=True)
class Access:
    """How to log in. With nothing set, the SDK finds its credentials in its usual way."""

    profile: str | None = None  # an AWS profile, or an entry in clouds.yaml
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)  # by `TypedField.name`
    approved_endpoints: frozenset[str] = frozenset()
    use_metadata_service: bool = False
    install_folder: Path | None = None  # a configuration file in there is a stranger's
    timeout: float = 3.5  # to connect; an answer may take several times that


@dataclass(frozen=True, slots=True)
class Hints:
    """What the files say of the machines. It finds those that users made and did not tag."""

    machine_ids: tuple[str, ...] = ()
    public_addresses: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TypedField:
    name: str
    label: str
    secret: bool = False
    optional: bool = False


class NotOurs(CloudError, Refusal):
    def __init__(self, resource: str) -> None:
        super().__init__(
            f"{resource} is not marked as this cluster's, so bootmedic will not change it.",
            "If it is yours, make the change by hand.",
        )


class CloudChanges(Protocol):
    """Each asks afresh whether its resource is the cluster's, and is safe to repeat.

    `mark` goes onto whatever is created, and only what bears it is ever removed.
    """

    def account_ids(self, cancel: CancelToken) -> dict[str, str]:
        """What tells this account from every other, by name. What cannot be learnt is empty."""

    def admit(self, group: str, cidr: str, port: int, mark: str, cancel: CancelToken) -> bool:
        """False if somebody else's rule says the same already."""

    def withdraw(self, group: str, mark: str, cancel: CancelToken) -> bool:
        """False if there is no such group."""

    def reboot(self, machine: str, cancel: CancelToken) -> None: ...


@runtime_checkable
class FloatingIpChanges(Protocol):
    def release(self, floating_ip: str, cancel: CancelToken) -> bool:
        """Only while it is attached to nothing. False if it is gone already."""

    def attach(self, port: str, address: str, network: str, mark: str, cancel: CancelToken) -> str:
        """A new floating IP from that external network. Returns its address."""

    def detach(self, port: str, mark: str, cancel: CancelToken) -> bool:
        """Releases the one that `attach` made. False if neither it nor the port is there."""


class Cloud(Protocol):
    """Every method blocks, may run beside another, and raises only CloudError or Cancelled."""

    @property
    def changes(self) -> CloudChanges: ...

    def survey(
        self, hints: Hints, found_machines: Callable[[CloudFacts], object], cancel: CancelToken
    ) -> CloudFacts:
        """Reads only. `found_machines` gets the facts so far, once the machines are known."""

    def console(self, machine_id: str, cancel: CancelToken) -> str: ...

    def secrets(self) -> list[str]:
        """The credentials in use, for the redactor."""


class Provider(Protocol):
    @property
    def typed_fields(self) -> tuple[TypedField, ...]: ...

    def profiles(self) -> list[str]:
        """Those in the user's own configuration. It touches no network, and never raises."""

    def open(self, cluster: Cluster, access: Access) -> Cloud:
        """Raises CloudError."""
