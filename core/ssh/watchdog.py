"""Ends a connection that died in silence, which wakes whoever waits on it."""

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.session import KeepAlive

PATIENCE_SECONDS = 20.0
_LOOK_SECONDS = 0.25


def wait_for_loss(link: SshConnection, cancel: CancelToken) -> str:
    """Block until a hop is gone, and return its name. Raises Cancelled."""
    keep_alive = KeepAlive(link, PATIENCE_SECONDS)
    while not (hop := keep_alive.lost_hop()):
        cancel.sleep(_LOOK_SECONDS)
    return hop
