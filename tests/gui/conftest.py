import gc
from contextlib import closing
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent

from bootmedic.core.concurrency.workers import WorkerPool
from bootmedic.gui import theme
from tests.gui.customer import customer  # noqa: F401 (a fixture)
from tests.gui.driver import Driver
from tests.gui.fixing import hanging_cloud, practice  # noqa: F401 (fixtures)


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.follow_system(qapp)


@pytest.fixture(autouse=True)
def _earlier_windows_freed(qapp):
    """Or the collector would free their widgets later, on whichever thread it happens to run."""
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture(scope="session")
def _workers():
    with closing(WorkerPool()) as pool:
        yield pool


@pytest.fixture(autouse=True)
def _shared_workers(request, _workers, monkeypatch):
    """Starting worker processes for each case would cost each test two seconds."""
    if not request.node.get_closest_marker("own_workers"):
        lent = SimpleNamespace(run=_workers.run, close=lambda: None)
        monkeypatch.setattr("bootmedic.gui.frame.opening.WorkerPool", lambda: lent)


@pytest.fixture
def user(qtbot):
    driver = Driver(qtbot)
    yield driver
    driver.close()
