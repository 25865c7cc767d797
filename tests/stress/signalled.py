"""The real program, which gets SIGTERM exactly at PLACE, and says so on standard error.

PLACE is `EVENT FUNCTION CALLER`. The events are where Python runs a signal's handler: `call` enters
FUNCTION, and `c_return` comes back to it from C. CALLER is a file or function on the stack.
"""

import os
import signal
import sys
import time
from traceback import walk_stack

from bootmedic.cli.main import run

*wanted, caller = os.environ["PLACE"].split()


def is_under_caller(frame):
    return any(
        caller in f"{each.f_code.co_filename}:{each.f_code.co_qualname}"
        for each, _ in walk_stack(frame)
    )


def watch(frame, event, _):
    if [event, frame.f_code.co_qualname] != wanted or not is_under_caller(frame):
        return
    if not callable(signal.getsignal(signal.SIGTERM)):
        return
    sys.setprofile(None)
    print("signalled", file=sys.stderr, flush=True)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.1)  # so that it is answered while this thread is still here


sys.setprofile(watch)
run()
