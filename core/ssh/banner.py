"""Exchanges the first lines of an SSH connection, which is not yet a login."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from bootmedic import __version__
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import AsyncStream, Failure

GREETING = f"SSH-2.0-bootmedic_{__version__}"
_MOST_BYTES = 16 << 10


class Banner(NamedTuple):
    """An SSH server's first line, and everything that was received from its start on."""

    line: str
    received: bytes


async def read_banner(stream: AsyncStream, timeout: float) -> Banner:
    """Greet the server, and read its banner. Raises Failure."""
    received = b"\n"
    try:
        async with asyncio.timeout(timeout):
            with suppress(OSError, EOFError):  # what it said before closing can still be read
                await stream.write(f"{GREETING}\r\n".encode())
            while len(received) < _MOST_BYTES:
                start = received.find(b"\nSSH-") + 1
                if start and (end := received.find(b"\n", start)) > 0:
                    line = received[start:end].strip().decode(errors="replace")
                    return Banner(line, received[start:])
                if not (data := await stream.read(4096)):
                    raise _hung_up("closed", received)
                received += data
    except TimeoutError:
        if not received.strip():
            raise Failure(State.NO_BANNER, f"connected, then silent for {timeout:g} s") from None
    except (OSError, EOFError):
        raise _hung_up("reset", received) from None
    raise _not_ssh(received)


def _hung_up(how: str, received: bytes) -> Failure:
    if received.strip().startswith((b"HTTP/", b"220 ", b"\x15\x03")):
        return _not_ssh(received)
    words = f', saying "{_first_line(received)}"' if received.strip() else ""
    return Failure(State.RESET, f"{how} before the SSH banner{words}")


def _not_ssh(received: bytes) -> Failure:
    return Failure(State.NO_BANNER, f'something other than SSH answered: "{_first_line(received)}"')


def _first_line(received: bytes) -> str:
    return b"".join(received.strip().splitlines()[:1])[:120].decode(errors="replace")
