import json
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.index import LineIndex
from bootmedic.core.logview.query import Query
from bootmedic.core.logview.reader import LogReader
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.logs.data import FileData
from tests.bench.measure import Figure, ratio, seconds
from tests.support.display import display

MEGABYTES = 1000
NEEDLE = "x509: certificate has expired"


def write_journal(path, megabytes):
    """A kubelet's journal, with the needle once in every ten megabytes."""
    chance = random.Random(1)
    words = ["syncing", "pod", "openshift-etcd/etcd-0", "192.0.2.20:6443", "refused", "volume"]
    block = "".join(
        f"Jan 01 00:{n // 60 % 60:02}:{n % 60:02} master-0 kubelet[2201]: "
        f"{chance.choice('IIIIIIIIWE')}0101 00:00:00.{n:06} 2201 kubelet.go:{n % 900}] "
        f"{' '.join(chance.choices(words, k=chance.randint(3, 20)))}\n"
        for n in range(6000)
    ).encode()
    block = block[: block.rfind(b"\n", 0, 10**6) + 1]
    with path.open("wb") as log:
        for megabyte in range(megabytes):
            log.write(block + f"{NEEDLE}\n".encode() * (megabyte % 10 == 9))


def against(what, path, work, *command):
    """Both count something, and must agree."""
    answers = set()

    def ours():
        with closing(FileData(path.open("rb", buffering=0))) as data:
            answers.add(work(LogReader(data, LineIndex(data), Redactor())))

    def peer():
        answers.add(int(subprocess.check_output([*command, path]).split()[0]))

    figure = ratio(what, lambda: seconds(ours), lambda: seconds(peer), runs=3)
    assert len(answers) == 1, answers
    return figure


def lines_in(reader):
    while not reader.index.advance(CancelToken()).complete:
        pass
    return reader.index.extent.lines


def counting(text, **how):
    return lambda reader: len(
        reader.count(Query(text, **how), 0, CancelToken(), lambda *_: None).lines
    )


def viewer(site):
    with tempfile.TemporaryDirectory() as folder, display() as screen:
        if shutil.disk_usage(folder).free < 2 * MEGABYTES * 10**6:
            sys.exit(f"Cannot run: {folder} has less than {2 * MEGABYTES} MB free.")
        small, large = Path(folder, "small.log"), Path(folder, "large.log")
        write_journal(small, 1)
        write_journal(large, MEGABYTES)
        probe = [sys.executable, "-m", "tests.bench.viewer_probe", small, large, NEEDLE]
        command = ["env", f"DISPLAY={screen}", "QT_QPA_PLATFORM=xcb", *probe]
        shown = json.loads(subprocess.check_output(command, timeout=300))
        own, other = (median(shown["first_screen"][path.name]) for path in (large, small))
        context = f"({own:.3f} s against {other:.3f} s)"
        yield Figure("first screen of 1 GB, against 1 MB", own / other, "x", 2, context)
        for phase, (wall, cpu) in shown["stalls"].items():
            yield Figure(f"longest stall {phase}", wall, "ms", 50, f"(in CPU time {cpu:.0f} ms)")
        yield Figure("growth in memory from 1 MB to 1 GB", shown["growth"], "MB", 30)
        yield against("numbering lines, against wc -l", large, lines_in, "wc", "-l")
        for option, text, how in (
            ("-cF", NEEDLE, {"match_case": True}),
            ("-ciF", NEEDLE.upper(), {}),
            ("-cE", "x[0-9]+: .* (expired|revoked)", {"regex": True, "match_case": True}),
        ):
            what = f"search, against grep {option}"
            yield against(what, large, counting(text, **how), "grep", option, text)
