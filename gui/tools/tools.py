"""Gathers the tools that the window's menus and buttons call."""

from functools import partial

from PySide6.QtWidgets import QWidget

from bootmedic.gui.dialogs.access import AccessDialogs
from bootmedic.gui.session import Session
from bootmedic.gui.tools.activity import Activity
from bootmedic.gui.tools.exports import Exports
from bootmedic.gui.tools.transfers import Transfers
from bootmedic.gui.tools.tunnels import Tunnels


class Tools:
    """Starts transfers, tunnels and exports, after any consent that a login needs."""

    def __init__(self, session: Session, access: AccessDialogs, parent: QWidget) -> None:
        self.activity = Activity(parent)
        self._access = access
        self._transfers = Transfers(session.case, self.activity, parent)
        self._tunnels = Tunnels(session.case, access, self.activity, parent)
        self._exports = Exports(session, self.activity, parent)

    def download(self, host_name: str) -> None:
        self._access.before_login([host_name], partial(self._transfers.download, host_name))

    def upload(self, host_name: str) -> None:
        self._access.before_login([host_name], partial(self._transfers.upload, host_name))

    def forward_port(self, host_name: str) -> None:
        self._access.before_login([host_name], partial(self._tunnels.forward_port, host_name))

    def tunnel_to_api(self) -> None:
        self._tunnels.to_api()

    def copy_ssh_command(self, host_name: str) -> None:
        self._exports.copy_command(host_name)

    def export_ssh_config(self) -> None:
        self._exports.export_config()

    def stop(self) -> None:
        """End every transfer and tunnel, and return at once."""
        self.activity.stop()

    def wait(self) -> None:
        """Block, after `stop`, until the transfers have removed their unfinished files."""
        self._transfers.wait()
