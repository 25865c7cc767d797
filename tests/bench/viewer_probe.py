"""Shows a small log and a large one in the real pane, and prints how it bore up."""

import gc
import json
import os
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from bootmedic.core.logview.timeline import events_of
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.logs.data import FileData
from bootmedic.gui.app import create_app
from bootmedic.gui.background import Task
from bootmedic.gui.logs import pane as pane_module

small, large, needle = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
app, process = create_app(), psutil.Process()
case = SimpleNamespace()  # a real one would scan the log, which is measured elsewhere
pane_module.open_log = lambda case, name, cancel: FileData(Path(name).open("rb", buffering=0))  # noqa: SIM115
pane = pane_module.LogPane(SimpleNamespace(case=case), None)
excerpt, bar = pane.viewer.excerpt, pane.viewer.verticalScrollBar()
stalls, first_screen, memory = defaultdict(lambda: (0, 0)), defaultdict(list), []


def run(phase, until, each_frame=lambda: None):
    loop, ticks = QEventLoop(), [(time.perf_counter(), time.thread_time())]

    def tick():
        ticks.append((time.perf_counter(), time.thread_time()))
        taken = [(now - then) * 1000 for then, now in zip(*ticks[-2:], strict=True)]
        stalls[phase] = tuple(map(max, stalls[phase], taken))
        if until():
            loop.quit()

    timers = [QTimer(interval=n, timerType=Qt.TimerType.PreciseTimer) for n in (1, 16)]
    for timer, action in zip(timers, (tick, each_frame), strict=True):
        timer.timeout.connect(action)
        timer.start()
    loop.exec()
    for timer in timers:
        timer.stop()
    memory.append(process.memory_info().rss / 2**20)


def after(seconds):
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def show(path, phase):
    case.redactor = Redactor()  # with nothing cached
    began = time.perf_counter()
    pane.open(LogFile(str(path), path.name, LogKind.JOURNAL))
    run(phase, lambda: excerpt.lines)
    pane.repaint()
    return time.perf_counter() - began


def scroll():
    excerpt.scroll_to(excerpt.top + 9)


pane.resize(1000, 640)
pane.show()
show(small, "start")
gc.freeze()  # as the window does before its first case opens
run("start", after(0.5), scroll)
del stalls["start"]
for path in (large, small) * 5 + (large,):
    first_screen[path.name].append(show(path, "while opening"))
run("while numbering lines", lambda: pane.extent.complete, scroll)
places = cycle(range(1, 98, 7))
run("while dragging", after(2), lambda: bar.setSliderPosition(bar.maximum() * next(places) // 100))
for text in (needle, "e"):
    pane.search.field.setText(text)
    pane.search.next()
    run("while searching", lambda: not pane.search.counting.busy, scroll)
pane.viewer.set_wrapping(False)
pane.levels.setCurrentText("Errors only")
run("while filtering, unwrapped", after(2), scroll)
growth = max(memory) - memory[1]
timeline, now = Task(pane, reads="The log"), datetime.now(UTC)
timeline.start(lambda cancel: events_of(pane.file, excerpt.reader.data, case.redactor, now, cancel))
run("while reading a timeline", lambda: not timeline.busy, scroll)
print(json.dumps({"first_screen": first_screen, "stalls": stalls, "growth": growth}), flush=True)
os._exit(0)  # as the program does: a thread inside RE2 would abort an orderly exit
