"""Presents a forwarded SSH channel as a stream."""

import threading
from contextlib import suppress
from functools import partial
from typing import Any

from bootmedic.core.concurrency.loop import Signal, result_of
from bootmedic.core.net.stream import send_all
from bootmedic.core.ssh.transport import Transport


class ChannelStream:
    """A connection that a jump host made for us."""

    def __init__(self, transport: Transport, channel: Any) -> None:
        self._transport = transport
        self._channel = channel
        self.recv = channel.recv
        self.send = channel.send
        self.settimeout = channel.settimeout

    async def read(self, size: int) -> bytes:
        self.settimeout(0)
        try:
            while True:
                self._channel.in_buffer.set_event(readable := Signal())
                with suppress(TimeoutError):
                    return bytes(self.recv(size))
                await readable.wait()
        finally:
            self._channel.in_buffer.set_event(threading.Event())  # it cannot be unset
            self.settimeout(None)

    async def write(self, data: bytes) -> None:
        await result_of(self._transport.sender.submit(partial(send_all, self, data)))

    def close(self) -> None:
        self._transport.close_forward(self._channel)
