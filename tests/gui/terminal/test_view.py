import threading

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu
from shiboken6 import delete

from bootmedic.core.terminal.inbox import CAPACITY
from bootmedic.core.terminal.rows import Point, Style
from bootmedic.gui import theme
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.terminal.widget import palette
from bootmedic.gui.terminal.widget.view import TerminalView

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
PLAIN = Qt.KeyboardModifier.NoModifier
LINES = "".join(f"line {number}\r\n" for number in range(500))


def drag(view, start, end, held=PLAIN):
    QTest.mousePress(view.display, LEFT, held, view.at(*start))
    QTest.mouseMove(view.display, view.at(*end))
    QTest.mouseRelease(view.display, LEFT, held, view.at(*end))


def wheel(view, angle):
    where, turn = QPointF(view.at(1, 1)), QPoint(0, angle)
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    view.display.event(QWheelEvent(where, where, QPoint(), turn, buttons, PLAIN, phase, False))


def reader(view, data):
    thread = threading.Thread(target=view.feed, args=[data], daemon=True)
    thread.start()
    return thread


def test_a_reader_waits_for_the_terminal_and_loses_nothing(view, qtbot):
    thread = reader(view, b"\x1b[m" * CAPACITY + LINES.encode() + b"\x1b[6n")
    thread.join(0.1)
    assert thread.is_alive()
    qtbot.waitUntil(lambda: view.sent == b"\x1b[24;1R")
    assert view.all_text() == LINES.replace("\r", "").rstrip()
    assert view.records == []


@pytest.mark.parametrize("end", [TerminalView.close_feed, delete])
def test_closing_releases_the_reader(qapp, end):
    view = TerminalView()
    thread = reader(view, b"x" * CAPACITY * 3)
    end(view)
    thread.join(10)
    view.feed(b"late")
    qapp.processEvents()
    assert not thread.is_alive()


def test_a_closed_terminal_lets_go_of_its_scrollback_at_once(view, qtbot):
    view.feed(b"".join(b"line %d\r\n" % n for n in range(500)))
    qtbot.waitUntil(lambda: "line 499" in view.all_text())

    view.close_feed()

    assert "line 499" in view.all_text() and "line 100" not in view.all_text()


def test_the_gui_thread_never_waits_and_a_reset_keeps_its_place(view):
    view.feed(b"\x1b[m" * CAPACITY + b"$ vim\x1b[?1049;1hediting")
    view.reset_modes()
    view.feed(b"\r\nConnection lost")
    assert view.screen_text() == "$ vim\nConnection lost"


def test_scrollback_stays_put_until_a_key_is_typed(view):
    view.show_output(LINES)
    QTest.keyClick(view.display, Qt.Key.Key_PageUp, SHIFT)
    held = view.screen_text()
    view.show_output(LINES + "$")
    assert held.startswith("line 454\n")
    assert (view.screen_text(), view.scrollbar.value()) == (held, 454)
    view.scrollbar.setValue(7)
    assert view.screen_text().startswith("line 7\n")
    QTest.keyClick(view.display, "x")
    assert view.screen_text().endswith("$")
    view.clear_scrollback()
    assert (view.scrollbar.maximum(), view.all_text()) == (0, view.screen_text())


def test_a_resize_reflows_all_of_the_scrollback(view, qtbot):
    view.show_output(("x" * 100 + "\r\n") * 500)
    with qtbot.waitSignal(view.resized) as resized:
        view.resize(view.width() * 2, view.height())
    assert tuple(resized.args) == view.grid_size
    qtbot.waitUntil(lambda: view.scrollbar.maximum() < 480)
    assert view.all_text().split() == ["x" * 100] * 500


def test_selecting_by_drag_word_and_line(view):
    view.show_output("ssh core@192.0.2.7 " + "x" * 70 + "\r\nnext")
    drag(view, (0, 78), (2, 2))
    view.copy()
    assert QApplication.clipboard().text() == "x" * 11 + "\nne"
    assert view.colour_at(1, 0) == palette.current().selection.paper
    QTest.mouseDClick(view.display, LEFT, PLAIN, view.at(0, 6))
    assert view.selected_text() == "core@192.0.2.7"
    QTest.mouseClick(view.display, LEFT, PLAIN, view.at(0, 6))
    view.show_output("\r\n" + LINES)
    assert view.selected_text() == "ssh core@192.0.2.7 " + "x" * 70
    view.select_all()
    assert view.selected_text() == view.all_text()


def test_the_host_gets_the_mouse_unless_shift_is_held(view):
    view.show_output("some text\x1b[?1002;1006h")
    drag(view, (0, 0), (0, 4))
    wheel(view, 120)
    drag(view, (0, 0), (0, 4), SHIFT)
    assert view.sent == b"\x1b[<0;1;1M\x1b[<32;5;1M\x1b[<0;5;1m\x1b[<64;2;2M"
    assert (view.selected_text(), view.records) == ("some", [])


def test_the_wheel_scrolls_or_sends_arrows(view):
    view.show_output(LINES)
    for _ in range(4):
        wheel(view, 30)
    assert view.screen_text().startswith("line 474\n")
    wheel(view, -120)
    view.show_output("\x1b[?1049;1h")
    wheel(view, -120)
    assert view.sent == b"\x1bOB" * 3


def test_focus_is_reported_when_asked(view, qtbot):
    view.show_output("\x1b[?1004h")
    view.display.clearFocus()
    with qtbot.waitSignal(view.focused):
        view.setFocus()
    assert view.sent == b"\x1b[O\x1b[I"


@pytest.mark.parametrize(("choice", "sent"), [("Paste", b"ls\rreboot"), ("Cancel", b"")])
def test_several_lines_are_pasted_only_after_a_yes(view, choice, sent):
    QApplication.clipboard().setText("ls\x1b[201~\nreboot")
    view.paste()
    form = view.findChild(Form)
    assert (form.windowTitle(), view.sent) == ("Paste 2 lines?", b"")
    form.buttons[choice].click()
    assert (view.sent, len(view.records)) == (sent, bool(sent))


def test_the_host_cannot_touch_the_clipboard(view):
    QApplication.clipboard().setText("mine")
    view.show_output("\x1b]52;c;dGhlaXJz\x07\x1b]52;c;?\x07")
    assert (view.sent, view.screen_text()) == (b"", "")
    view.paste()
    assert view.sent == b"mine"


def test_finding(view, qtbot):
    view.show_output(LINES)
    view.start_find()
    bar = view.find_bar

    def after(keys, status, held=PLAIN):
        QTest.keyClicks(bar.field, keys, held)
        qtbot.waitUntil(lambda: bar.status.text() == status)

    after("line 12", "11 of 11")
    row = view.screen_text().split("\n").index("line 129")
    assert view.colour_at(row, 0) == palette.current().current_match.paper
    assert view.colour_at(row - 1, 0) == palette.current().match.paper
    after("\r", "10 of 11")
    after("\r", "11 of 11", SHIFT)
    after("x", "No matches")
    QTest.keyClick(bar.field, Qt.Key.Key_Escape)
    assert (bar.isHidden(), view.display.hasFocus(), view.sent) == (True, True, b"")


def test_the_menu_ends_with_the_owners_actions(view):
    view.extra_actions.append(QAction("Reconnect", view))
    view.display.event(QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(), QPoint()))
    menu = view.findChild(QMenu)
    assert menu.actions()[-1].text() == "Reconnect"
    menu.close()


@pytest.mark.parametrize("zoom", [-3, 0, 5])
def test_lines_have_no_gaps_and_colours_are_exact(view, zoom):
    view.zoom(zoom)
    view.show_output("\x1b[38;2;255;0;0m┼─┼\r\n│ │\r\n┼─┼\x1b[48;5;21m \x1b[48;2;1;2;3m \x1b[m")
    picture = view.picture()
    area = view.display.cell_area(Point(0, 0)).united(view.display.cell_area(Point(2, 2))).toRect()
    xs, ys = range(area.left(), area.right() + 1), range(area.top(), area.bottom() + 1)
    red = [[picture.pixelColor(x, y).name() == "#ff0000" for x in xs] for y in ys]
    assert any(map(all, red))
    assert any(map(all, zip(*red, strict=True)))
    assert (view.colour_at(2, 3), view.colour_at(2, 4)) == ((0, 0, 255), (1, 2, 3))


def test_it_follows_the_theme_and_tells_vim(view, qapp):
    before = theme.colours()
    try:
        theme.apply(qapp, theme.DARK)
        view.show_output("\x1b]11;?\x07")
        assert view.colour_at(5, 5) == (0x1D, 0x21, 0x28)
        assert view.sent == b"\x1b]11;rgb:1d1d/2121/2828\x1b\\"
    finally:
        theme.apply(qapp, before)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_every_colour_is_readable_on_the_palettes_backgrounds(colours):
    chosen = palette.palette_for(colours)
    styles = [Style(ink, paper) for ink in (None, *range(256)) for paper in (None, *range(16))]
    styles += [Style(faint=True), chosen.selection, chosen.match, chosen.current_match]
    assert min(palette.contrast(*chosen.colours(style)[::2]) for style in styles) >= 4.5
