"""Feeds a file to the real terminal widget from a thread, and prints how it bore up."""

import gc
import json
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from bootmedic.core.terminal.rows import Point
from bootmedic.gui.app import create_app
from bootmedic.gui.terminal.widget.view import TerminalView

path, columns, rows = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
app, process = create_app(), psutil.Process()
view = TerminalView()
stalls, busy, memory, answers, frames = defaultdict(float), defaultdict(float), [], [], []


def run(phase, seconds, until=lambda: False):
    loop, start = QEventLoop(), time.perf_counter()
    last = start, time.thread_time()

    def tick():
        nonlocal last
        now = time.perf_counter(), time.thread_time()
        for longest, after, before in zip((stalls, busy), now, last, strict=True):
            longest[phase] = max(longest[phase], (after - before) * 1000)
        last = now
        if until() or now[0] - start > seconds:
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()


def read():
    with path.open("rb") as output:
        while megabyte := output.read(2**20):
            for start in range(0, len(megabyte), 32768):  # the size of an SSH packet
                view.feed(megabyte[start : start + 32768])
            memory.append(process.memory_info().rss / 2**20)
    view.feed(b"\x1b[5n")  # answered once everything before it is on the screen


def show_columns(count):
    corner = view.display.cell_area(Point(rows, count)).topLeft().toPoint()
    view.resize(corner.x() + 10 + view.scrollbar.sizeHint().width(), corner.y() + 10)


show_columns(columns)
view.show()
view.feed("$ é漢\r\x1b[K".encode())
gc.freeze()  # as the window does when a case opens
run("start", 0.3)
run("idle", 0.7)
assert view.grid_size == (columns, rows), view.grid_size
view.outgoing.connect(answers.append)
view.display.refreshed.connect(lambda: frames.append(None))
began = time.perf_counter(), time.process_time()
threading.Thread(target=read, daemon=True).start()
run("flood", 100, lambda: answers)
assert answers
view.display.repaint()
result = {
    "seconds": time.perf_counter() - began[0],
    "cpu": time.process_time() - began[1],
    "frames": len(frames),
    "screen": view.screen_text(),
    "growth": max(memory) - memory[len(memory) // 4],
}
for action in (
    lambda: show_columns(columns // 2),
    lambda: view.find_bar.start("etcd"),
    lambda: show_columns(columns),
):
    QTimer.singleShot(0, action)
    run("browse", 0.6)
    memory.append(process.memory_info().rss / 2**20)
print(json.dumps(result | {"stalls": stalls, "busy": busy, "peak_mb": max(memory)}))
