"""Real programs on a pseudo-terminal, driven through the widget."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("vim"), reason="needs Linux's vim")
def test_editing_in_vim_with_keys_the_mouse_and_a_paste(view, qtbot, tmp_path):
    ours, theirs = os.openpty()
    notes = tmp_path / "notes"
    notes.write_text("one\ntwo\nthree\n", encoding="utf-8")

    def read():
        with suppress(OSError):  # how Linux says that the other side has closed
            while data := os.read(ours, 65536):
                view.feed(data)

    view.show_output("$ vim\r\n")
    view.outgoing.connect(lambda data: os.write(ours, data))
    vim = subprocess.Popen(
        ["vim", "-u", "NONE", "-i", "NONE", "-nN", "-c", "set mouse=a", notes],
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        env={"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"},
    )
    os.close(theirs)
    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        qtbot.waitUntil(lambda: view.screen_text().startswith("one\ntwo"))
        QTest.mouseClick(view.display, Qt.MouseButton.LeftButton, pos=view.at(2, 2))
        QTest.keyClick(view.display, Qt.Key.Key_Up)
        view.place("漢:q")  # in normal mode, only a bracketed paste inserts this
        QTest.keyClicks(view.display, ":wq\r")
        qtbot.waitUntil(lambda: not thread.is_alive())
    finally:
        vim.kill()
        vim.wait()
        view.outgoing.disconnect()
        os.close(ours)
    assert notes.read_text(encoding="utf-8") == "one\ntwo漢:q\nthree\n"
    assert view.screen_text() == "$ vim"
