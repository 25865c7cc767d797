"""A terminal: the engine's grid, with the modes and the answers that the engine leaves out."""

from collections.abc import Iterator
from itertools import islice

from bootmedic.core.terminal.modes import Modes
from bootmedic.core.terminal.rows import Rgb, Row, lines
from bootmedic.core.terminal.scanner import Csi, Escape, Osc, Scanner

SCROLLBACK = 10_000
SMALLEST = 2  # a wide character needs two columns

_BYTES_AT_ONCE = 4096
_LARGEST_COUNT = 9999
_SCREEN_MODES = (47, 1047, 1049)
_GRID_MODES = (6, 7, 1048)  # origin, wrapping, saved cursor
_GRID_COMMANDS = frozenset("@ABCDEFGHIJKLMPSTWXZ`abdefghlrsu")
_FIXED_ANSWERS = {
    ("c", 0): "\x1b[?62;22c",  # a VT220 with colour
    (">c", 0): "\x1b[>1;277;0c",  # from version 277, vim asks for SGR mouse reports
    ("n", 5): "\x1b[0n",
}


class Emulator:
    """Turns a host's output into a screen of rows, and answers the host's queries."""

    def __init__(self, columns: int = 80, rows: int = 24, scrollback: int = SCROLLBACK) -> None:
        from bootmedic.core.terminal.engine import Engine  # pyavt loads when a terminal opens

        self.columns, self.rows = max(columns, SMALLEST), max(rows, SMALLEST)
        self.engine = Engine(self.columns, self.rows, scrollback)
        self.modes = Modes()
        self.ink: Rgb = (255, 255, 255)
        self.paper: Rgb = (0, 0, 0)
        self.epoch = 0
        """Changes whenever row numbers stop meaning what they did."""
        self._scanner = Scanner()

    @property
    def end(self) -> int:
        """Return one more than the number of the screen's last row."""
        return self.engine.top + self.rows

    def steps(self, data: bytes) -> Iterator[bytes]:
        """Process output in short steps, and yield each step's answer to the host, if any."""
        size = _BYTES_AT_ONCE if data.isascii() else _BYTES_AT_ONCE // 4  # marks are slow
        for start in range(0, len(data), size):
            for token in self._scanner.scan(data[start : start + size]):
                answer = ""
                if isinstance(token, str):
                    self.engine.write(token)
                elif isinstance(token, Csi):
                    answer = self._control(token)
                elif isinstance(token, Escape):
                    self._escape(token.command)
                else:
                    answer = self._colour_answer(token)
                yield answer.encode()

    def feed(self, data: bytes) -> bytes:
        return b"".join(self.steps(data))

    def resize(self, columns: int, rows: int) -> bool:
        """Resize the screen, and return whether its size changed."""
        size = max(columns, SMALLEST), max(rows, SMALLEST)
        if size == (self.columns, self.rows):
            return False
        self.columns, self.rows = size
        self.engine.resize(*size)
        self.epoch += 1
        return True

    def reset_modes(self) -> None:
        """Undo the modes that a program left behind when it was cut off, but keep the text."""
        self._scanner = Scanner()
        self._switch_screen(1049, False)
        self.engine.write("\x1b[!p\x1b[?7h\x1b[20l")
        self.modes = Modes()

    def row(self, number: int) -> Row | None:
        return next(self.engine.rows(number, number + 1), None)

    def screen_text(self, top: int | None = None) -> str:
        top = self.engine.top if top is None else top
        rows = self.engine.rows(top, top + self.rows)
        return "\n".join(row.text.rstrip(" ") for row in rows).rstrip("\n")

    def all_text(self) -> str:
        """Return the scrollback and the screen as text, with wrapped lines rejoined."""
        every = lines(self.engine.rows(self.engine.first, self.end))
        texts = ("".join(row.text for row in line).rstrip(" ") for line in every)
        return "\n".join(texts).rstrip("\n")

    def _control(self, sequence: Csi) -> str:
        command, parameters = sequence
        if command == "m":
            self.engine.write(f"\x1b[{_plain_attributes(parameters)}m")
            return ""
        if ":" in parameters:
            return ""
        numbers = [min(int(each or 0), _LARGEST_COUNT) for each in parameters.split(";")]
        match command, numbers[0]:
            case query if query in _FIXED_ANSWERS:
                return _FIXED_ANSWERS[query]
            case "n", 6:
                row, column = self.engine.cursor
                return f"\x1b[{row + 1};{column + 1}R"
            case "t", 18:
                return f"\x1b[8;{self.rows};{self.columns}t"
            case "?h" | "?l", _:
                for number in numbers:
                    self._set_private(number, command == "?h")
            case " q", style:
                self.modes.set_cursor_style(style)
            case "!p", _:
                self.modes.application_cursor, self.modes.cursor_visible = False, True
                self.engine.write("\x1b[!p")
            case "J", 3:
                self.engine.clear_scrollback()
            case _ if command in _GRID_COMMANDS:
                self.engine.write(f"\x1b[{';'.join(map(str, numbers))}{command}")
        return ""

    def _set_private(self, number: int, on: bool) -> None:
        if number in _SCREEN_MODES:
            self._switch_screen(number, on)
        elif number in _GRID_MODES:
            self.engine.write(f"\x1b[?{number}{'h' if on else 'l'}")
        else:
            self.modes.set_private(number, on)

    def _switch_screen(self, mode: int, alternate: bool) -> None:
        if alternate != self.modes.alternate_screen:
            self.modes.alternate_screen = alternate
            self.engine.switch_screen(mode, alternate)
            self.epoch += 1

    def _escape(self, command: str) -> None:
        if command == "c":
            self.engine.reset()
            self.modes = Modes()
            self.epoch += 1
        else:
            self.engine.write(f"\x1b{command}")

    def _colour_answer(self, request: Osc) -> str:
        """Answer a query for the text or background colour, and ignore any other string.

        vim asks, to choose readable colours. The clipboard and the title are never set.
        """
        for number, colour in ((10, self.ink), (11, self.paper)):
            if request.text == f"{number};?":
                return f"\x1b]{number};rgb:{'/'.join(f'{part:02x}' * 2 for part in colour)}\x1b\\"
        return ""


def _plain_attributes(parameters: str) -> str:
    """Make curly underlines plain, and drop underline colours, which engines misread."""
    kept: list[str] = []
    rest = iter(parameters.split(";"))
    for attribute in rest:
        group = [attribute]
        if attribute in ("38", "48", "58"):
            group.append(next(rest, ""))
            group += islice(rest, 3 if group[1] == "2" else 1)
        if attribute.startswith("4:"):
            kept.append("24" if attribute == "4:0" else "4")
        elif attribute.partition(":")[0] != "58":
            kept += group
    return ";".join(kept) if kept else "59"  # an empty list would reset everything
