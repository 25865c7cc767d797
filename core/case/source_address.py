"""This computer's address as the cloud sees it. It is never stored: a laptop moves."""

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.model.cloud import SeenAs
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.host import Host, parse_ip
from bootmedic.core.routing.source_address import seen_by
from bootmedic.core.ssh.connection import SshConnection


class SourceAddress:
    def __init__(self, options: Options, environment: Environment) -> None:
        self.given = options.source_ip
        self.seen_as: dict[str, SeenAs] = {}
        self.warning: FileWarning | None = None
        self._options = options
        self._surroundings = environment

    def give(self, text: str) -> None:
        """Raises UnusableInput."""
        if (ip := parse_ip(text.strip())) is None and text.strip():
            raise UnusableInput(f"{text!r} is not an IP address.", "Give one such as 203.0.113.7.")
        self.given = str(ip) if ip else None

    def look_up(self, cancel: CancelToken) -> str:
        """Asks a public service, so the user must have asked. Raises BootmedicError."""
        if self._options.offline:
            raise BootmedicError("This case is offline.", "Type the address instead.")
        around = self._surroundings
        self.given = around.public_address(around.dialer, self._options.timeout, cancel)
        self.warning = None
        return self.given

    def look_up_if_wanted(self, cancel: CancelToken) -> None:
        if self._options.lookup_ip and not self.given:
            try:
                self.look_up(cancel)
            except BootmedicError as error:
                self.warning = FileWarning("--lookup-ip", error.cause)

    def learn_from(self, host: Host, link: SshConnection, cancel: CancelToken) -> None:
        wanted = not (self.given or link.attempt.route or host.role.is_node)
        if wanted and (seen := seen_by(link, self._options.timeout / 2, cancel)):
            self.seen_as[host.name] = seen
