"""Windows will not rename or replace a file while a reader or a virus scanner has it open.

Nor will it open one that is just being replaced.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

_PAUSES = (0.01,) * 10 + (0.05,) * 14  # many tries, as a busy file is free only for moments


def retry_if_locked(use: Callable[[], T], platform: str = sys.platform) -> T:
    for pause in _PAUSES if platform == "win32" else ():
        with suppress(PermissionError):
            return use()
        time.sleep(pause)
    return use()
