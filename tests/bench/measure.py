import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    most: float | None = None
    context: str = ""

    @property
    def missed(self):
        return self.most is not None and self.value > self.most

    def __str__(self):
        target = (
            ""
            if self.most is None
            else f"  target {self.most:g}: {'MISSED' if self.missed else 'met'}"
        )
        return f"{self.what}: {self.value:.3g} {self.unit}{target}  {self.context}".rstrip()


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(what, ours, peer, most=None, runs=5, warm_up=True):
    """`ours` and `peer` return seconds. They take turns, so that both meet the same machine."""
    if warm_up:
        ours(), peer()
    own, other = map(median, zip(*((ours(), peer()) for _ in range(runs)), strict=True))
    return Figure(what, own / other, "x", most, f"({own:.3f} s against {other:.3f} s)")


def in_laptop(site, *command):
    """The command, with the laptop's own resolver files as well as its network."""
    return site.lab.laptop.command(*command)


def output_counting_threads(command, samples):
    """Runs a command from `in_laptop`, and samples its threads, native ones too."""
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(command, stdout=printed) as nsenter:
            children = Path(f"/proc/{nsenter.pid}/task/{nsenter.pid}/children")
            while nsenter.poll() is None:
                with suppress(psutil.Error, OSError, ValueError):  # not begun, or ended
                    samples.append(
                        psutil.Process(int(children.read_text(encoding="utf-8"))).num_threads()
                    )
                time.sleep(0.01)
        printed.seek(0)
        return printed.read()


def peak_threads(samples):
    return Figure("peak threads", max(samples), "", 99)
