"""What bootmedic does differently on Windows and macOS, as far as any system can check it."""

import ast
import errno
import io
import re
import ssl
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from bootmedic.cli import streams
from bootmedic.cli.local_terminal import from_utf16
from bootmedic.cli.main import main
from bootmedic.core.case.environment import search_path, system_ssh_config
from bootmedic.core.net.dialer import connect_failure
from bootmedic.core.net.proxy_command import ProxyStream
from bootmedic.core.net.stream import send_all
from bootmedic.core.net.tls import trust_usual_authorities
from bootmedic.core.sources.locate import without_stray_quotes
from bootmedic.core.storage import renaming
from tests.support.environment import ROOT
from tests.support.waiting import wait_until

POSIX_MODULES = re.compile(r"fcntl|grp|pty|pwd|resource|termios|tty")
POSIX_ATTRIBUTES = re.compile(r"SIG(KILL|HUP|QUIT|STOP|PIPE|WINCH|USR.)|gete?[ug]id|AF_UNIX")


def test_no_text_file_is_left_to_the_systems_code_page():
    calls = [
        (f"{file.relative_to(ROOT)}:{node.lineno}", {word.arg for word in node.keywords})
        for folder in ("core", "cli", "gui", "installer")
        for file in (ROOT / folder).rglob("*.py")
        if "_text(" in (source := file.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", "") in ("read_text", "write_text")
    ]

    assert calls
    assert [place for place, keywords in calls if "encoding" not in keywords] == []


def on_import(node):
    """All of a module but its functions' bodies."""
    skipped = node.body if isinstance(node, ast.FunctionDef) else ()
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield child
            yield from on_import(child)


def posix_names(source):
    for node in on_import(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or each.name for each in node.names]
            yield from filter(POSIX_MODULES.fullmatch, names)
        elif isinstance(node, ast.Attribute) and POSIX_ATTRIBUTES.fullmatch(node.attr):
            yield node.attr


def test_every_test_can_be_collected_on_windows():
    sample = "import pty\n@mark(signal.SIGKILL)\ndef f():\n    os.geteuid()"
    assert list(posix_names(sample)) == ["pty", "SIGKILL"]
    scripts = ("bench", "samples", "delay.py")  # which no test imports
    files = [f for f in (ROOT / "tests").rglob("*.py") if not {*f.parts} & {*scripts}]

    assert [(f.name, name) for f in files for name in posix_names(f.read_bytes())] == []


@pytest.mark.parametrize(("chosen", "written"), [("", "é".encode()), ("cp850", b"\x82")])
def test_output_is_utf8_unless_the_user_chose(monkeypatch, chosen, written):
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), chosen or "cp1252"))

    streams.prepare()
    print("é", end="", flush=True)

    assert sys.stdout.buffer.getvalue() == written


def test_a_program_without_standard_streams_still_runs(monkeypatch, tmp_path):
    (tmp_path / "a.log").write_text('time="2024-01-01T00:00:00Z" level=info msg="Hello"\n')
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)

    assert main(["diagnose", "--offline", str(tmp_path / "a.log")]) == 0
    assert main(["diagnose", "--offline", str(tmp_path / "absent")]) == 2


@pytest.mark.parametrize(
    ("error", "platform", "left"),
    [
        (BrokenPipeError(), "linux", True),
        (OSError(errno.EINVAL, "Invalid argument"), "win32", True),
        (OSError(errno.EINVAL, "Invalid argument"), "darwin", False),
        (OSError(errno.EINVAL, "Invalid argument", "a?.log"), "win32", False),
        (ValueError(), "win32", False),
    ],
)
def test_a_closed_pipe_is_told_from_a_fault(error, platform, left):
    assert streams.reader_has_left(error, platform) is left


def test_a_consoles_keys_reach_the_host_as_utf8():
    units = "é\x1a😀".encode("utf-16-le")

    assert b"".join(from_utf16(iter([units[:6], units[6:]]))) == "é\x1a😀".encode()


@pytest.mark.parametrize(
    ("platform", "refusals", "tries"), [("win32", 2, 3), ("win32", 9, 5), ("linux", 1, 1)]
)
def test_only_windows_waits_for_a_file_to_be_free(monkeypatch, platform, refusals, tries):
    monkeypatch.setattr(renaming, "_PAUSES", (0,) * 4)
    made = []

    def rename():
        made.append(1)
        if len(made) <= refusals:
            raise PermissionError

    if tries > refusals:
        renaming.retry_if_locked(rename, platform)
    else:
        with pytest.raises(PermissionError):
            renaming.retry_if_locked(rename, platform)
    assert len(made) == tries


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (10013, "this computer's firewall or VPN forbids it"),
        (errno.EPERM, "this computer's firewall or VPN forbids it"),
        (10064, "host is down"),
        (errno.EADDRNOTAVAIL, "this computer has no address to connect from"),
    ],
)
def test_a_sockets_error_has_words_on_every_system(number, words):
    failure = connect_failure([number], None)

    assert (failure.state, failure.detail) == ("unreachable", words)


def test_an_app_from_the_finder_finds_homebrews_programs_last():
    assert search_path("/usr/local/bin:/usr/bin", "darwin") == (
        "/usr/local/bin:/usr/bin:/opt/homebrew/bin:/opt/local/bin"
    )
    assert search_path(r"C:\Windows", "win32") == r"C:\Windows"


def test_the_systems_ssh_config_is_never_in_the_current_folder(monkeypatch):
    monkeypatch.delenv("PROGRAMDATA", raising=False)

    assert system_ssh_config("win32") == Path("C:/ProgramData/ssh/ssh_config")
    assert system_ssh_config("darwin") == Path("/etc/ssh/ssh_config")


def test_the_quote_that_a_windows_shell_leaves_is_dropped():
    assert without_stray_quotes('C:\\My clusters\\demo"', "win32") == r"C:\My clusters\demo"
    assert without_stray_quotes('demo"', "linux") == 'demo"'


def test_public_authorities_are_trusted_where_openssl_finds_none(monkeypatch, tmp_path):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))

    context = trust_usual_authorities(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))

    assert "Amazon Root CA 1" in str(context.get_ca_certs())


def test_a_proxy_command_carries_every_byte_and_ends_with_its_stream(tmp_path):
    script, data = tmp_path / "a b.py", bytes(range(256))
    script.write_text("import os\nwhile data := os.read(0, 999):\n    os.write(1, data)")

    with closing(ProxyStream(f'"{sys.executable}" "{script}"')) as stream:
        stream.settimeout(60)
        send_all(stream, data)
        assert b"".join(stream.recv(1) for _ in data) == data

    wait_until(lambda: not any(str(script) in arguments(p) for p in psutil.process_iter()))


def arguments(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []
