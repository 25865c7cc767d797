import sys

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtTest import QTest

from bootmedic.core.terminal.keys import Key, Text
from bootmedic.gui.terminal.widget.keyboard import Command, interpret

not_on_macos = pytest.mark.skipif(sys.platform == "darwin", reason="Qt's Ctrl is Cmd there")


@pytest.mark.parametrize(
    ("platform", "keys", "text", "meaning"),
    [
        ("linux", "Shift+A", "A", Text("A")),
        ("linux", "Num+5", "5", Text("5")),
        ("linux", "Num+Enter", "\r", Key("Enter")),
        ("linux", "Alt+Shift+B", "B", Key("B", shift=True, alt=True)),
        ("linux", "Ctrl+\u0421", "\x03", Key("c", ctrl=True)),
        ("linux", "Ctrl+Shift+_", "\x1f", Key("_", shift=True, ctrl=True)),
        ("linux", "Ctrl+Shift++", "+", Command.ZOOM_IN),
        ("linux", "Shift+Ins", "", Command.PASTE),
        ("linux", "Meta+L", "l", None),
        ("linux", "CapsLock", "", None),
        ("win32", "Ctrl+Alt+Q", "@", Text("@")),
        ("win32", "Ctrl+Alt+0", "}", Text("}")),
        ("win32", "Ctrl+Alt+X", "", Key("x", alt=True, ctrl=True)),
        ("darwin", "Meta+C", "", Key("c", ctrl=True)),
        ("darwin", "Ctrl+C", "c", Command.COPY),
        ("darwin", "Ctrl+W", "w", None),
        ("darwin", "Alt+L", "@", Text("@")),
        ("darwin", "Alt+Num+Left", "\uf702", Key("Left", alt=True)),
    ],
)
def test_meanings(platform, keys, text, meaning):
    pressed = QKeySequence(keys)[0]
    event = QKeyEvent(QEvent.Type.KeyPress, pressed.key(), pressed.keyboardModifiers(), text)
    assert interpret(event, platform) == meaning


@not_on_macos
@pytest.mark.parametrize(
    ("keys", "sent"),
    {
        "Ctrl+C": b"\x03",
        "Ctrl+W": b"\x17",
        "Ctrl+Q": b"\x11",
        "Ctrl+J": b"\n",
        "Tab": b"\t",
        "Shift+Tab": b"\x1b[Z",
        "Esc": b"\x1b",
        "F5": b"\x1b[15~",
        "Alt+F": b"\x1bf",
        "Ctrl+Left": b"\x1b[1;5D",
        **dict.fromkeys(
            ("Ctrl+Shift+T", "Ctrl+Shift+Left", "Ctrl+PgUp", "Ctrl+Tab", "Ctrl+3"), b""
        ),
    }.items(),
)
def test_a_key_goes_to_the_host_or_to_the_windows_shortcut(view, keys, sent):
    fired = []
    QShortcut(QKeySequence(keys), view).activated.connect(lambda: fired.append(keys))
    QTest.keySequence(view.windowHandle(), QKeySequence(keys))
    assert (view.sent, fired) == (sent, [] if sent else [keys])
    assert view.display.hasFocus()


def test_each_terminal_encodes_a_record_by_its_own_modes(open_terminal):
    other, view = open_terminal(), open_terminal()
    other.show_output("\x1b[?1;2004h")
    view.typed.connect(other.send)
    QTest.keyClick(view.display, Qt.Key.Key_Up)
    view.place("uptime\n")
    assert view.sent == b"\x1b[Auptime"
    assert (other.sent, other.records) == (b"\x1bOA\x1b[200~uptime\x1b[201~", [])


def test_an_input_method_composes_at_the_cursor(view):
    view.show_output("\x1b[3;5H")
    area = view.display.inputMethodQuery(Qt.InputMethodQuery.ImCursorRectangle)
    assert area.contains(view.at(2, 4))
    plain = view.colour_at(2, 6)
    view.display.event(QInputMethodEvent("kanji", []))
    assert (view.sent, view.colour_at(2, 6) != plain) == (b"", True)
    commit = QInputMethodEvent()
    commit.setCommitString("漢字")
    view.display.event(commit)
    assert (view.sent.decode(), view.colour_at(2, 6)) == ("漢字", plain)


@not_on_macos
def test_zoom_changes_the_grid(view, qtbot):
    with qtbot.waitSignal(view.resized) as resized:
        QTest.keySequence(view.display, QKeySequence("Ctrl+=, Ctrl+="))
    assert resized.args[1] < 24
    QTest.keySequence(view.display, QKeySequence("Ctrl+0"))
    assert (view.grid_size, view.sent) == ((80, 24), b"")
