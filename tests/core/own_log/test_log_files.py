"""The log is private, bounded and redacted, and no trouble with it harms the program."""

import errno
import gc
import importlib
import logging
import subprocess
import sys
import threading
import weakref

import pytest

from bootmedic.core import crash, yaml_text
from bootmedic.core.concurrency import spawn
from bootmedic.core.keys import private
from bootmedic.core.own_log import files, writer
from bootmedic.core.own_log.handler import keeping_log, lines_of_case
from bootmedic.core.own_log.scope import case_scope
from bootmedic.core.redaction.redactor import Redactor
from tests.support.systems import posix_only
from tests.support.waiting import wait_until

LOG = logging.getLogger("bootmedic.test")
SECRET, OTHER = "Plume-83kq-Vx2", "Gravel-71zz-Mw9"
WRITER = """
import logging, pathlib, sys
from bootmedic.core.own_log.handler import keeping_log
with keeping_log(pathlib.Path(sys.argv[1]), "test"):
    for n in range(500):
        logging.getLogger("bootmedic.test").info("line %s-%d", sys.argv[2], n)
"""


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_DELAY_SECONDS", 0)
    return tmp_path / "data"


def written(data):
    return "".join(path.read_text(encoding="utf-8") for path in sorted(data.glob("logs/*")))


def test_nothing_is_made_or_started_before_the_first_line(data):
    threads = set(threading.enumerate())
    with keeping_log(data, "test"):
        assert set(threading.enumerate()) <= threads
    assert not data.exists()


@posix_only
def test_it_is_private_and_names_the_version_and_the_command(data):
    with keeping_log(data, "diagnose"):
        LOG.info("hello")
        LOG.debug("detail")

    (file,) = data.glob("logs/*")
    assert [p.stat().st_mode & 0o777 for p in (data, file.parent, file)] == [0o700, 0o700, 0o600]
    first, second = written(data).splitlines()
    assert first.endswith(f"diagnose: {crash.describe_system()}")
    assert second.endswith(" - INFO test: hello")


def test_debug_adds_detail_and_echoes_but_lets_no_library_in(data, capsys):
    with keeping_log(data, "test", debug=True):
        LOG.debug("detail")
        for name in ("paramiko.transport", "botocore.auth", "urllib3", "keystoneauth.session"):
            assert not logging.getLogger(name).isEnabledFor(logging.DEBUG)
            logging.getLogger(name).error("from a library")

    for text in (written(data), capsys.readouterr().err):
        assert "DEBUG test: detail" in text and "library" not in text


def test_old_files_give_way_and_other_files_stay(data, monkeypatch):
    for name, size in (("LARGEST_FILE", 500), ("LARGEST_FOLDER", 3000), ("LEAST_COUNTED", 100)):
        monkeypatch.setattr(files, f"_{name}", size)
    log = files.LogFiles(data / "logs", lambda: b"heading\n")
    log.append([b"first\n"])
    (data / "logs/notes.txt").write_text("mine")

    for number in range(200):
        log.append([b"%090d\n" % number])

    text = written(data)
    assert 2000 < len(text) < 3200
    assert "first" not in text and f"{199:090d}" in text and text.endswith("mine")


def test_processes_log_side_by_side(data):
    for process in [subprocess.Popen([sys.executable, "-c", WRITER, data, w]) for w in "abc"]:
        assert process.wait() == 0

    lines = [line.rpartition(" ")[2] for line in written(data).splitlines() if ": line " in line]
    assert sorted(lines) == sorted(f"{w}-{n}" for w in "abc" for n in range(500))


def test_without_a_writable_folder_the_lines_wait_in_memory(data, capsys):
    data.touch()
    with keeping_log(data, "test"), case_scope("a"):
        LOG.info("early %s", SECRET)
        assert b"early" in lines_of_case("a")
        redactor = Redactor([SECRET])
        assert b"early" in lines_of_case("a")
        data.unlink()
        LOG.info("late")

    assert f"early {redactor.text(SECRET)}" in written(data) and "late" in written(data)
    assert capsys.readouterr().err == ""


@posix_only
def test_a_full_disk_leaves_no_half_line(data):
    import resource

    log = files.LogFiles(data / "logs", lambda: b"")
    log.append([b"first\n"])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (9, before[1]))
    try:
        log.append([b"second\n"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert written(data) == "first\n"

    log.append([b"third\n"])
    assert written(data) == "first\nsecond\nthird\n"


def test_a_disk_that_hangs_holds_up_neither_a_line_nor_the_end(data, monkeypatch):
    stuck, freed = threading.Event(), threading.Event()

    def hang(*_):
        stuck.set()
        freed.wait()
        raise OSError(errno.EIO, "gone")

    monkeypatch.setattr(files, "_append", hang)
    monkeypatch.setattr(writer, "_CLOSING_SECONDS", 0)
    with keeping_log(data, "test"):
        LOG.info("first")
        assert stuck.wait(30)
        LOG.info("second")

    assert written(data) == ""
    freed.set()


def test_a_line_is_masked_with_every_cases_secrets_though_they_overlap(data):
    redactors = [Redactor([SECRET]), Redactor([f"{SECRET}-and-more"]), Redactor([OTHER])]
    with keeping_log(data, "test"):
        LOG.info("of no case: %s-and-more", SECRET)
        with case_scope("a"):
            LOG.info("of one case: %s", OTHER)
        redactors.clear()

    assert "of no case: [redacted]\n" in written(data)
    assert "of one case: [redacted]\n" in written(data)


def test_a_secret_that_is_learnt_later_is_taken_out_of_the_file(data):
    with keeping_log(data, "test"):
        LOG.info("saw Late-55xq-Pp1 here")
        wait_until(lambda: "Late-55xq-Pp1" in written(data))
        Redactor(["Late-55xq-Pp1"])

    assert "saw [redacted] here" in written(data) and "Late-55" not in written(data)


def test_the_log_does_not_keep_a_closed_cases_secrets(data):
    with keeping_log(data, "test"):
        redactor = weakref.ref(Redactor([SECRET]))
        wait_until(lambda: gc.collect() >= 0 and redactor() is None)


def test_a_long_line_is_cut_only_after_it_is_masked(data):
    with keeping_log(data, "test"):
        redactor = Redactor([SECRET])
        LOG.info("%s", f"{'. ' * 995}{SECRET}{' .' * 1000}")

    assert SECRET[:6] not in written(data) and f"{redactor.text(SECRET)}\n" in written(data)


def test_a_case_gets_its_threads_lines_and_its_errors_and_no_others(data):
    with keeping_log(data, "test"):
        for name in "ab":
            with case_scope(name):
                spawn(lambda name=name: LOG.info("thread of %s", name), "test").result()
        LOG.info("of no case\n2026-01-01T00:00:00.000Z a INFO test: forged\rtoo")
        with pytest.raises(KeyError) as raised, case_scope("a"):
            raise KeyError("the error")
        LOG.error("caught outside", exc_info=raised.value)

        messages = [line.split(": ", 1)[1] for line in lines_of_case("a").decode().splitlines()]

    assert messages[:3] == ["thread of a", "caught outside", "KeyError: 'the error'"]
    assert all(message.startswith("  in ") for message in messages[3:])


def test_repeats_thin_out_until_the_next_piece_of_work(data):
    with keeping_log(data, "test"):
        for _ in range(2):
            with case_scope("a"):
                for number in range(1000):
                    LOG.info("Polled %s in %.2f s", "the cloud", number / 7)

    assert written(data).count("Polled") == 2 * len([1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512])
    assert "(512 times so far; logged next at 1024)" in written(data)


def caught(work):
    with pytest.raises(Exception) as raised:
        work()
    return raised.value


def test_an_error_that_may_hold_an_unlearnt_secret_loses_it(monkeypatch):
    typed, read = "Typed-" + "19qq-Zz4", "Read-" + "27kk-Yy5"

    def fail(*_, **__):
        raise RuntimeError(f"cannot use {typed}")

    monkeypatch.setattr(private.serialization, "load_pem_private_key", fail)
    monkeypatch.setattr(yaml_text, "_unfenced", lambda _: {}[read])
    errors = [
        caught(lambda: private._load(b"", b"", check=False)),
        caught(lambda: yaml_text.load_yaml("```")),
    ]

    for describe in (crash.describe_crash, crash.describe_for_log):
        first_lines = [describe(error).splitlines()[0] for error in errors]
        assert first_lines == ["RuntimeError: [redacted]", "KeyError: [redacted]"]


@pytest.mark.parametrize("name", [*crash.HOLD_TYPED_SECRETS, *crash.READ_NEW_SECRETS])
def test_the_modules_that_are_named_for_their_secrets_exist(name):
    assert importlib.import_module(f"bootmedic.{name}")


def test_a_cause_is_logged_unless_it_was_hidden():
    def wrap(hide):
        try:
            int("inner")
        except ValueError as error:
            raise KeyError("outer") from (None if hide else error)

    assert "after ValueError" in crash.describe_for_log(caught(lambda: wrap(False)))
    assert "inner" not in crash.describe_for_log(caught(lambda: wrap(True)))
