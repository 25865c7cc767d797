"""The engine's contract: on the same bytes, it shows what a real tmux shows."""

import shutil
from functools import cache
from pathlib import Path

import pytest

from bootmedic.core.terminal.emulator import Emulator
from tests.core.terminal.tmux import tmux_with

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")]

SAMPLES = Path(__file__).parents[2] / "samples" / "terminal"
RECORDED = {name: (SAMPLES / f"{name}.bin").read_bytes() for name in ("vim", "less", "top", "tmux")}
WRITTEN = {
    "marks": "e\u0301x漢\u0301y\x1b[2Gz\r\n" + "a" * 79 + "o\u0308next",
    "wide at the edge": "a" * 79 + "漢字\r\n漢字\x1b[3Gxy",
    "margins": "\r\n".join(map(str, range(24))) + "\x1b[3;9r\x1b[9H\n\nx\x1b[3H\x1bM\x1b[2L\x1b[M",
    "editing": "abcdefgh\x1b[3G\x1b[2@\x1b[6G\x1b[P\x1b[X\x1b[4hin\x1b[4l\r\n-\x1b[9b\tend",
    "strings": "a\x1b]0;title\x07b\x1b_hidden\x1b\\c\x1bkname\x1b\\d\x1b[1\r;5He\x1b[3\x18f",
    "back from the alternate screen": "shell\x1b[?1049h\x1b[9;9Hvim\x1b[?1049l!",
}
STREAMS = RECORDED | {name: text.encode() for name, text in WRITTEN.items()}


def styled(emulator):
    rows = emulator.engine.rows(emulator.engine.top, emulator.end)
    return [
        [(cell, style) for a, b, style in row.runs() for cell in row.cells[a:b] if cell.strip()]
        for row in rows
    ]


@cache
def by_tmux(name, length):
    with tmux_with(STREAMS[name][:length]) as tmux:
        tmux.play()
        text = tmux("capture-pane", "-p").rstrip("\n")
        # Its capture with attributes needs only colours and newlines to be understood.
        coloured = Emulator()
        coloured.feed(tmux("capture-pane", "-pe").rstrip("\n").replace("\n", "\r\n").encode())
        cursor = int(tmux.value("cursor_y")), min(int(tmux.value("cursor_x")), 79)
        return text, cursor, styled(coloured)


def by_us(data, chunk):
    emulator = Emulator()
    for start in range(0, len(data), chunk):
        emulator.feed(data[start : start + chunk])
    assert emulator.screen_text()
    return emulator.screen_text(), emulator.engine.cursor, styled(emulator)


@pytest.mark.parametrize("chunk", [1, 7, 100, 65536])
@pytest.mark.parametrize("name", STREAMS)
def test_the_last_screen_matches_tmux(name, chunk):
    assert by_us(STREAMS[name], chunk) == by_tmux(name, None)


@pytest.mark.parametrize("share", [0.4, 0.6, 0.8])
@pytest.mark.parametrize("name", RECORDED)
def test_screens_on_the_way_match_tmux(name, share):
    data = RECORDED[name]
    length = data.rindex(b"\x1b[", 0, int(len(data) * share))
    assert by_us(data[:length], 512) == by_tmux(name, length)
