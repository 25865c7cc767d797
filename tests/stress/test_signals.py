"""A signal ends the program quietly, wherever its main thread happens to be."""

import os
import subprocess
import sys

import pytest

from tests.support.environment import ROOT
from tests.support.systems import posix_only

pytestmark = [pytest.mark.slow, posix_only]

# It waits for a dead host for far longer than the test waits for it.
DEMO = ("demo", "private-subnet", "--timeout", "100")
COMMAND, WINDOW = (*DEMO, "--text"), DEMO


@pytest.mark.parametrize(
    ("words", "place", "status"),
    [
        pytest.param(
            COMMAND, "c_return Condition._release_save with_progress", 130, id="starting a thread"
        ),
        pytest.param(COMMAND, "c_return Condition.wait with_progress", 130, id="about to wait"),
        pytest.param(
            COMMAND, "c_return _get_module_lock.<locals>.cb core/case", 130, id="importing"
        ),
        pytest.param(COMMAND, "call Field.__set_name__ core/model", 130, id="making a class"),
        pytest.param(WINDOW, "call <module> shibokensupport", 0, id="importing Qt"),
        pytest.param(WINDOW, "call EnumType.__new__ create_app", 0, id="starting Qt"),
        pytest.param(("demo", "healthy", "--text"), "call _end_all run", 0, id="leaving"),
    ],
)
def test_a_signal_at_an_awkward_place(tmp_path, words, place, status):
    (temporary := tmp_path / "tmp").mkdir()
    variables = {"PLACE": place, "TMPDIR": str(temporary), "DISPLAY": ":none"}

    done = _python("-m", "tests.stress.signalled", *words, **variables)

    assert "signalled" in done.stderr
    assert (done.returncode, list(temporary.iterdir())) == (status, []), done.stderr


@pytest.mark.parametrize(
    "work",
    [
        pytest.param("threading.Event().wait()", id="waiting"),
        pytest.param("os.read(os.pipe()[0], 1)", id="blocked"),
    ],
)
def test_a_signal_ends_what_would_never_return(work):
    done = _listening(f"threading.Timer(0.1, send, [15]).start(); {work}")

    assert (done.returncode, done.stdout) == (130, "exit functions\n")


def test_a_second_signal_does_not_cut_the_tidying_short():
    done = _listening(_TIDYING.format("send(1); time.sleep(0.2); print('tidied')"))

    assert done.stdout == "tidied\nexit functions\n"


def test_a_later_signal_ends_tidying_that_is_stuck():
    done = _listening(_TIDYING.format("while True: send(2); time.sleep(0.1)"))

    assert (done.returncode, done.stdout) == (130, "exit functions\n")


def test_no_work_begins_after_a_signal():
    done = _listening(
        _TIDYING.format("with suppress(KeyboardInterrupt), signals.deferred(): print('began')")
    )

    assert done.stdout == "exit functions\n"


def test_a_signal_at_a_password_prompt_leaves_the_echo_on():
    import termios

    ours, theirs = os.openpty()
    script = (
        "from bootmedic.cli import console, signals; signals.listen(); "
        "console.ask('Word', secret=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=theirs, stderr=theirs, start_new_session=True
    ) as process:
        assert os.read(ours, 100) == b"Word"
        assert not termios.tcgetattr(theirs)[3] & termios.ECHO
        process.terminate()

    assert process.returncode == 130 and termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


_TIDYING = """
with suppress(KeyboardInterrupt), signals.deferred() as interrupted:
    send(15)
    interrupted.sleep(60)
{}
"""


def _listening(work):
    script = f"""
import atexit, os, threading, time
from contextlib import suppress
from functools import partial
from bootmedic.cli import signals
send = partial(os.kill, os.getpid())
atexit.register(print, "exit functions", flush=True)
signals.listen()
{work}
signals.exit_process(0)
"""
    return _python("-c", script)


def _python(*words, **variables):
    done = subprocess.run(
        [sys.executable, *words],
        capture_output=True,
        text=True,
        timeout=60,
        cwd=ROOT,
        env=os.environ | variables,
    )
    assert "Traceback" not in done.stderr and "bootmedic:" not in done.stderr, done.stderr
    return done
