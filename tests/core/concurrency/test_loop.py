"""The event loop, as other threads see it."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import closing
from functools import partial

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.loop import EventLoop, commit, in_thread, result_of
from bootmedic.core.concurrency.serial import SerialWorker
from bootmedic.core.errors import Cancelled
from tests.support.waiting import wait_until


@pytest.fixture
def loop():
    with closing(EventLoop()) as made:
        yield made


class Endless:
    """Work that waits for ever."""

    def __init__(self):
        self.began, self.cleaned_up = threading.Event(), threading.Event()

    async def __call__(self):
        self.began.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cleaned_up.set()


async def own_thread():
    return threading.current_thread()


def test_one_thread_starts_with_the_first_work_and_ends_on_close():
    before, loop = set(threading.enumerate()), EventLoop()
    assert set(threading.enumerate()) <= before

    (thread,) = {loop.run(own_thread, CancelToken()) for _ in range(3)}
    loop.close()

    wait_until(lambda: not thread.is_alive())
    with pytest.raises(Cancelled):
        loop.run(own_thread, CancelToken())


def test_a_loop_that_cannot_start_says_so_and_is_tried_again(loop, monkeypatch):
    def run_out_of_files(work):
        work.close()
        raise OSError("too many open files")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="too many"):
        patch.setattr(asyncio, "run", run_out_of_files)
        loop.run(own_thread, CancelToken())
    assert loop.run(own_thread, CancelToken()).is_alive()


@pytest.mark.parametrize("how", ["token", "close"])
def test_work_has_cleaned_up_when_its_future_raises_cancelled(loop, how):
    work, token = Endless(), CancelToken()
    future = loop.start(work, token)
    work.began.wait()

    token.cancel() if how == "token" else loop.close()

    assert isinstance(future.exception(), Cancelled)
    assert work.cleaned_up.is_set()


def test_a_future_can_be_cancelled_only_until_it_is_committed(loop):
    free, bound = Endless(), Endless()
    futures = [loop.start(work, CancelToken()) for work in (free, bound)]
    bound.began.wait()
    commit(futures[1])

    assert [future.cancel() for future in futures] == [True, False]
    assert free.cleaned_up.wait(30) and not bound.cleaned_up.is_set()
    with pytest.raises(Cancelled):
        commit(futures[0])


def test_giving_up_on_a_shared_future_leaves_it_to_the_others(loop):
    shared = Future()
    patient = loop.start(partial(result_of, shared), CancelToken())
    with pytest.raises(TimeoutError):
        loop.run(partial(result_of, shared, 0.01), CancelToken())

    shared.set_result("answer")

    assert patient.result() == "answer"


def test_a_threads_result_that_comes_too_late_is_discarded(loop):
    began, discarded = threading.Event(), Future()

    def work(cancel):
        began.set()
        wait_until(lambda: cancel.cancelled)
        return "a connection"

    future = loop.start(partial(in_thread, work, "work", discarded.set_result), CancelToken())
    began.wait()
    future.cancel()

    assert discarded.result(30) == "a connection"


def test_a_serial_worker_keeps_order_past_an_error_and_an_idle_spell():
    worker, done = SerialWorker("worker"), []
    failed = worker.submit(lambda: 1 / 0)
    for number in range(50):
        worker.submit(partial(done.append, number))
    worker.submit(lambda: done.append(threading.current_thread())).result()
    thread = done.pop()

    wait_until(lambda: not thread.is_alive())
    worker.submit(partial(done.append, 50)).result()

    assert done == list(range(51))
    assert isinstance(failed.exception(), ZeroDivisionError)
