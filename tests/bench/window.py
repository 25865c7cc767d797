import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.bench.measure import Figure, in_laptop, output_counting_threads, peak_threads, ratio
from tests.bench.reach import crowd
from tests.support.display import display

_AT_FIRST_PAINT = """
import os, time
from PySide6.QtCore import QTimer
def leave():
    print(time.time(), flush=True)
    os._exit(0)
def paint(self, event):
    QTimer.singleShot(0, leave)
"""
_EMPTY = """
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = type("Empty", (QMainWindow,), {"paintEvent": paint})()
window.resize(1280, 720)
window.show()
app.exec()
"""
# Patched only once the program would import the window itself, so that it starts as it does.
_OURS = """
from bootmedic.cli.main import main
from bootmedic.cli.commands import window
real = window.open_window
def open_window(*arguments, **options):
    from bootmedic.gui.{} import {} as painted
    painted.paintEvent = paint
    return real(*arguments, **options)
window.open_window = open_window
main()
"""
_OUR_WINDOW = _OURS.format("frame.window", "Window")
_OUR_START_PAGE = _OURS.format("start.page", "StartPage")


def first_paint(site):
    site.cluster(masters=3)
    with display() as screen:

        def until_painted(script, *arguments):
            command = in_laptop(
                site, "env", f"DISPLAY={screen}", sys.executable, "-c", _AT_FIRST_PAINT + script
            )
            start = time.time()
            return float(subprocess.check_output([*command, *arguments])) - start

        for what, ours, most in (
            ("first paint", partial(until_painted, _OUR_WINDOW, site.path), 1.5),
            ("the whole start page", partial(until_painted, _OUR_START_PAGE), None),
        ):
            peer = partial(until_painted, _EMPTY)
            yield ratio(f"{what}, against an empty PySide6 window", ours, peer, most, runs=15)


def watch(site):
    _, host = crowd(site, 500)
    host.filter("ip6 daddr 2001:db8:f::1-2001:db8:f::32 drop")
    with display() as screen:
        probe = Path(__file__).with_name("watch_probe.py")
        command = in_laptop(site, "env", f"DISPLAY={screen}", sys.executable, probe, site.path)
        seen = json.loads(output_counting_threads(command, threads := []))
    assert seen["states"] == {"ok": 450, "timeout": 50}, seen["states"]
    idle = f"(an idle window in the same run: {seen['stalls']['idle']:.0f} ms)"
    yield Figure("longest stall while watching 500 hosts", seen["stalls"]["watch"], "ms", 50, idle)
    yield Figure("longest stall during their first diagnosis", seen["stalls"]["check"], "ms", 50)
    yield Figure("longest stall while the case opens", seen["stalls"]["open"], "ms", 50)
    yield Figure("oldest result at the end", seen["oldest"], "s")
    yield Figure("peak memory", seen["peak_mb"], "MB", 300)
    yield peak_threads(threads)
    for what, unit, slack in (("threads", "", 0), ("files", "", 0), ("memory", "MB", 5)):
        early, late = seen["early"][what], seen["late"][what]
        yield Figure(
            f"growth in {what} over two minutes", late - early, unit, slack, f"(from {early:.0f})"
        )
