"""What a task reports, when it is replaced, interrupted, stopped or loses its owner."""

import errno
import threading

import pytest
from PySide6.QtCore import QObject

from bootmedic.core.errors import Cancelled
from bootmedic.gui.background import Task


@pytest.fixture
def owner():
    return QObject()


def until_cancelled(ended):
    def work(cancel):
        try:
            cancel.sleep(60)
        except Cancelled:
            ended.set()
        return "late"

    return work


def test_only_the_latest_work_is_reported(qtbot, owner):
    task, heard, ended = Task(owner), [], threading.Event()
    task.start(until_cancelled(ended), heard.append)

    task.start(lambda _: ended.wait(30) and "latest", heard.append)

    qtbot.waitUntil(lambda: not task.busy, timeout=30_000)
    qtbot.wait(20)
    assert heard == ["latest"]


def test_interrupted_work_still_reports_how_it_ended(qtbot, owner):
    task, heard = Task(owner), []
    for work in (until_cancelled(threading.Event()), lambda cancel: cancel.sleep(60)):
        task.start(work, heard.append, aborted=lambda: heard.append("aborted"))
        task.interrupt()
        qtbot.waitUntil(lambda: not task.busy, timeout=30_000)

    assert heard == ["late", "aborted"]


def test_the_end_of_its_owner_cancels_the_work(qtbot, owner):
    ended = threading.Event()
    Task(owner).start(until_cancelled(ended))

    owner.deleteLater()

    qtbot.waitUntil(ended.is_set, timeout=30_000)


def test_a_file_that_cannot_be_read_is_explained(qtbot, owner):
    def work(cancel):
        raise OSError(errno.EIO, "Input/output error")

    task = Task(owner, reads="The log")
    with qtbot.waitSignal(task.failed, timeout=30_000) as failed:
        task.start(work)

    assert failed.args[0].cause == "The log could not be read: Input/output error."
