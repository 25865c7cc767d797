"""The first words of an SSH connection. Reading them is no login."""

import time
from contextlib import suppress

from bootmedic import __version__
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure, Stream, send_all

GREETING = f"SSH-2.0-bootmedic_{__version__}"
_MOST_BYTES = 16 << 10


def read_banner(stream: Stream, timeout: float) -> tuple[str, bytes]:
    """The server's banner, and everything received from its start on. Raises Failure."""
    deadline = time.monotonic() + timeout
    stream.settimeout(timeout)
    with suppress(OSError, EOFError):  # whatever the server said before closing is still to be read
        send_all(stream, f"{GREETING}\r\n".encode())
    received = b"\n"
    try:
        while len(received) < _MOST_BYTES:
            start = received.find(b"\nSSH-") + 1
            if start and (end := received.find(b"\n", start)) > 0:
                return received[start:end].strip().decode(errors="replace"), received[start:]
            stream.settimeout(max(deadline - time.monotonic(), 0.001))
            if not (data := stream.recv(4096)):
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
