"""The local terminal in raw mode, so that every key reaches the remote side."""

import atexit
import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, Any

_BLOCK = 1 << 15

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _VIRTUAL_TERMINAL_INPUT = 0x200
    _VIRTUAL_TERMINAL_OUTPUT = 0x1 | 0x4 | 0x8
    _UTF8 = 65001

    @contextmanager
    def raw_mode() -> Iterator[None]:
        kernel = ctypes.windll.kernel32
        handles = [wintypes.HANDLE(msvcrt.get_osfhandle(number)) for number in (0, 1)]
        modes = [wintypes.DWORD(), wintypes.DWORD()]
        pages = kernel.GetConsoleCP(), kernel.GetConsoleOutputCP()
        for handle, mode, raw in zip(
            handles, modes, (_VIRTUAL_TERMINAL_INPUT, _VIRTUAL_TERMINAL_OUTPUT), strict=True
        ):
            kernel.GetConsoleMode(handle, ctypes.byref(mode))
            kernel.SetConsoleMode(handle, raw)
        kernel.SetConsoleCP(_UTF8)
        kernel.SetConsoleOutputCP(_UTF8)
        try:
            yield
        finally:
            for handle, mode in zip(handles, modes, strict=True):
                kernel.SetConsoleMode(handle, mode)
            kernel.SetConsoleCP(pages[0])
            kernel.SetConsoleOutputCP(pages[1])

    echo_restored = nullcontext  # getpass leaves the console alone there

    def _is_console(descriptor: int) -> bool:
        """Return whether the descriptor is a console. `isatty` says yes for NUL too."""
        handle, mode = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), wintypes.DWORD()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))

    def _console_input() -> Iterator[bytes]:
        """Yield the console's input as UTF-16. Read as a file, it ends at Ctrl+Z or loses text."""
        handle, count = wintypes.HANDLE(msvcrt.get_osfhandle(0)), wintypes.DWORD()
        units = ctypes.create_string_buffer(_BLOCK)
        read = ctypes.windll.kernel32.ReadConsoleW
        while read(handle, units, _BLOCK // 4, ctypes.byref(count), None):
            yield units.raw[: count.value * 2]

else:
    import termios
    import tty

    @contextmanager
    def raw_mode() -> Iterator[None]:
        saved = termios.tcgetattr(0)
        tty.setraw(0, termios.TCSADRAIN)  # the default would discard what was typed ahead
        try:
            yield
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, saved)

    @contextmanager
    def echo_restored() -> Iterator[None]:
        """Turn the echo back on if the program exits while a password is being typed."""
        saved = termios.tcgetattr(0) if os.isatty(0) else None

        def restore() -> None:
            if saved:
                termios.tcsetattr(0, termios.TCSANOW, saved)

        atexit.register(restore)
        try:
            yield
        finally:
            atexit.unregister(restore)


def is_terminal(stream: IO[Any] | None) -> bool:
    terminal = stream is not None and stream.isatty()
    if sys.platform == "win32":
        return terminal and stream is not None and _is_console(stream.fileno())
    return terminal


def typed(*, raw: bool) -> Iterator[bytes]:
    """Yield standard input as it comes. `raw` says that it is a terminal in raw mode."""
    if sys.platform == "win32" and raw:
        return from_utf16(_console_input())
    return iter(lambda: os.read(0, _BLOCK), b"")


def from_utf16(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Convert UTF-16 to UTF-8, even if a character's halves come in separate blocks."""
    return (text.encode() for text in codecs.iterdecode(blocks, "utf-16-le", "replace"))


def size() -> tuple[int, int]:
    for descriptor in (1, 0, 2):
        try:
            columns, rows = os.get_terminal_size(descriptor)
        except OSError:
            continue
        return columns or 80, rows or 24
    return 80, 24
