"""Ends a connection that died in silence, which wakes whoever waits on it."""

import time

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.session import KeepAlive

PATIENCE_SECONDS = 20.0
_LOOK_SECONDS = 0.25


def wait_for_loss(link: SshConnection, cancel: CancelToken) -> str:
    """Blocks until a hop is gone, and names it. Raises Cancelled."""
    keep_alive = KeepAlive(link, PATIENCE_SECONDS)
    while True:
        asked_at = time.monotonic()
        try:
            # With the socket's buffer full of an upload, even sending the ping blocks.
            if hop := cancel.wait(spawn(keep_alive.lost_hop, "keep-alive"), PATIENCE_SECONDS):
                return hop
        except TimeoutError:
            if silent := link.first_silent(asked_at):
                silent.transport.close()
        cancel.sleep(_LOOK_SECONDS)
