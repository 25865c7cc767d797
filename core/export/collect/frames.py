"""Reads what resources/gather.sh prints. It may be cut short, or be anything at all."""

from collections.abc import Callable, Iterable, Iterator

from isal import isal_zlib

from bootmedic.core.bundle.sink import CutShort

GZIP = 31  # as zlib's window size
_BLOCK = 1 << 20
_LONGEST_NOTICE = 8192


class Broken(Exception):
    """Nothing more will come from this host. The message says why."""


def marker(token: str) -> bytes:
    return f"\x1e{token} ".encode()


class Frames:
    """Splits the script's output into notices and the content between them."""

    def __init__(self, receive: Callable[[], bytes], token: str) -> None:
        """`receive` gives at least one byte, or raises Broken, as every method here then does."""
        self._receive = receive
        self._marker = marker(token)
        self._held = b""

    def notice(self) -> tuple[str, str]:
        """Skip to the next notice, and return its first word and the rest."""
        for _ in self.content():
            pass
        while (end := self._held.find(b"\n", 0, _LONGEST_NOTICE)) < 0:
            if len(self._held) >= _LONGEST_NOTICE:
                raise Broken("the host's answer is garbled")
            self._held += self._receive()
        line, self._held = self._held[len(self._marker) : end], self._held[end + 1 :]
        word, _, rest = line.decode(errors="replace").partition(" ")
        return word, rest

    def content(self) -> Iterator[bytes]:
        """Yield the content up to the next notice."""
        while not self._held.startswith(self._marker):
            held = self._held
            if (end := held.find(self._marker)) < 0:
                end = held.rfind(self._marker[:1], -len(self._marker))  # it may be half a marker
                end = len(held) if end < 0 else end
            if end:
                self._held = held[end:]
                yield held[:end]
            else:
                self._held += self._receive()


def unpacked(packed: Iterable[bytes]) -> Iterator[bytes]:
    """Decompress in small blocks, however far the data expands. Raises CutShort."""
    unpacker = isal_zlib.decompressobj(GZIP)
    try:
        for data in packed:
            while not unpacker.eof and (block := unpacker.decompress(data, _BLOCK)):
                yield block
                data = unpacker.unconsumed_tail
    except isal_zlib.error:  # type: ignore[misc]  # the stubs call the class an instance
        raise CutShort("it arrived damaged") from None
    if not unpacker.eof:
        raise CutShort("its end did not arrive")
