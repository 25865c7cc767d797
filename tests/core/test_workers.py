"""Jobs in worker processes: their results, their errors, and that no worker is left behind."""

import errno
import os
import subprocess
import sys
import threading
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.workers import Callback, WorkerError, WorkerPool
from bootmedic.core.errors import BootmedicError, Cancelled
from tests.support.waiting import wait_until


@pytest.fixture
def pool():
    with closing(WorkerPool()) as pool:
        yield pool


def job(source, **names):
    """A worker cannot import this module, so the job is the text of a generator's body."""
    return _Job(f"import os, sys, time\ndef job(cancel):\n    {source}", names)


class _Job:
    def __init__(self, source, names):
        self.source, self.names = source, names

    def __reduce__(self):
        return eval, (f"exec({self.source!r}, globals()) or job", self.names)


def results(pool, source, **names):
    return list(pool.run(job(source, **names), CancelToken()))


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)  # it cannot be reaped until its last thread has ended
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    return True


ENDLESS = "yield os.getpid(); time.sleep(100)"


def test_one_worker_serves_job_after_job_until_the_pool_closes(pool):
    [first], [second] = (results(pool, "yield os.getpid()") for _ in range(2))
    pool.close()

    assert first == second != os.getpid()
    wait_until(partial(has_ended, first))
    with pytest.raises(Cancelled):
        results(pool, "yield")


def test_a_short_job_passes_a_long_one_and_cancelling_kills_the_long_one(pool):
    endless = pool.run(job(ENDLESS), cancel := CancelToken())
    pid = next(endless)
    assert results(pool, "yield 1") == [1]

    threading.Timer(0.1, cancel.cancel).start()

    with pytest.raises(Cancelled):
        next(endless)
    wait_until(partial(has_ended, pid))


def test_a_job_that_is_left_unfinished_gives_nothing_to_the_next(pool):
    with closing(pool.run(job("yield 1; yield 2"), CancelToken())) as left:
        next(left)

    assert results(pool, "yield 3") == [3]


def test_errors_and_deaths_are_reported_and_cost_only_their_job(pool):
    with pytest.raises(WorkerError, match="ZeroDivisionError"):
        results(pool, "yield 1 / 0")
    with pytest.raises(BootmedicError, match="ended unexpectedly"):
        results(pool, "os._exit(1)")
    [idle] = results(pool, "yield os.getpid()")
    psutil.Process(idle).kill()
    wait_until(partial(has_ended, idle))

    assert results(pool, "yield 1") == [1]


def test_a_callback_runs_here_and_its_os_error_reaches_the_job(pool, tmp_path):
    source = "yield ask()\n    try: read()\n    except OSError as error: yield error.errno"
    names = {"ask": Callback(os.getpid), "read": Callback((tmp_path / "none").read_bytes)}

    assert results(pool, source, **names) == [os.getpid(), errno.ENOENT]


def test_nothing_is_imported_from_the_working_directory(pool, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)

    assert results(pool, "yield 1") == [1] and not (tmp_path / "ran").exists()


def test_a_busy_worker_ends_when_its_program_is_killed():
    script = f"""
import os
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.workers import WorkerPool
class Job:
    def __reduce__(self):
        return eval, {job(ENDLESS).__reduce__()[1]!r}
endless = WorkerPool().run(Job(), CancelToken())
print(next(endless), flush=True)
os._exit(0)
"""
    pid = int(subprocess.check_output([sys.executable, "-c", script]))

    wait_until(partial(has_ended, pid))
