"""The code that runs only in the frozen program."""

import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from environments import INSTALLER
from frozen import environment, user_path

pytestmark = pytest.mark.slow

FOLDER = r"C:\Users\Zoë\AppData\Local\Programs\bootmedic"
RHEL = "/etc/pki/tls/certs/ca-bundle.crt"


@pytest.mark.parametrize(
    ("platform", "before", "after"),
    [
        ("linux", {"LD_LIBRARY_PATH": "/app", "_PYI_ARCHIVE_FILE": "/app"}, {}),
        (
            "linux",
            {"LD_LIBRARY_PATH": "/app:/mine", "LD_LIBRARY_PATH_ORIG": "/mine"},
            {"LD_LIBRARY_PATH": "/mine"},
        ),
        (
            "darwin",
            {"PATH": "/usr/local/bin:/usr/bin"},
            {"PATH": "/usr/local/bin:/usr/bin:/opt/homebrew/bin"},
        ),
        ("win32", {"PATH": r"C:\Windows"}, {"PATH": r"C:\Windows"}),
    ],
)
def test_children_get_the_users_environment(platform, before, after):
    environment.settle(before, platform, lambda path: False)
    assert before == after


@pytest.mark.parametrize(("own", "used"), [({}, RHEL), ({"SSL_CERT_FILE": "/my.pem"}, "/my.pem")])
def test_the_systems_authorities_are_found_unless_the_user_names_others(own, used):
    environment.settle(own, "linux", RHEL.__eq__)
    assert own == {"SSL_CERT_FILE": used}


@pytest.mark.parametrize(
    "path",
    ["", r"C:\a", r"%USERPROFILE%\bin;;C:\a;", FOLDER + "2", ";".join([r"C:\long"] * 900)],
    ids=["empty", "one", "untidy", "namesake", "long"],
)
def test_path_gains_the_folder_once_and_is_then_restored_exactly(path):
    added = user_path.edited(path, FOLDER, wanted=True)
    assert added.startswith(path) and added.split(";")[-1] == FOLDER
    assert user_path.edited(added, FOLDER, wanted=True) == added
    assert user_path.edited(added, FOLDER, wanted=False) == path


@pytest.mark.parametrize(
    "spelt", [FOLDER.upper(), FOLDER + "\\", f'"{FOLDER}"', r"%APPS%\bootmedic"]
)
def test_path_entry_is_known_however_it_is_spelt(spelt, monkeypatch):
    monkeypatch.setenv("APPS", FOLDER.removesuffix(r"\bootmedic"))
    assert user_path.edited(f"a;{spelt};b", FOLDER, wanted=False) == "a;b"


@pytest.mark.parametrize(
    ("stored", "status", "written"),
    [
        (("%A%", 1), 0, [(1, "%A%;{}")]),
        (FileNotFoundError(), 0, [(2, "{}")]),
        (PermissionError(), 1, []),
        ((b"binary", 3), 1, []),
    ],
    ids=["keeps its type", "absent", "unreadable", "no text"],
)
def test_the_registry_is_written_only_after_it_was_read(stored, status, written, monkeypatch):
    def read(key, name):
        if isinstance(stored, Exception):
            raise stored
        return stored

    writes = []
    registry = SimpleNamespace(
        HKEY_CURRENT_USER=0,
        KEY_QUERY_VALUE=1,
        KEY_SET_VALUE=2,
        REG_EXPAND_SZ=2,
        CreateKeyEx=lambda *_: nullcontext(),
        QueryValueEx=read,
        SetValueEx=lambda key, name, _, kind, value: writes.append((kind, value)),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(user_path, "sys", SimpleNamespace(platform="win32", executable="app/b.exe"))
    assert user_path.register(wanted=True) == status
    assert writes == [(kind, value.format(Path("app"))) for kind, value in written]


@pytest.mark.parametrize(
    ("scenario", "shown"), [("absent", "BOX There is no practice cluster"), ("--help", "")]
)
def test_a_program_without_a_console_shows_its_complaint(scenario, shown):
    program = (
        "from frozen import last_words; from bootmedic.cli.main import run; "
        "last_words.show_at_exit(lambda text: print('BOX', text)); run()"
    )
    command = [sys.executable, "-c", program, "demo", scenario]
    said = subprocess.run(command, cwd=INSTALLER, capture_output=True, text=True).stdout
    assert said.startswith(shown) if shown else "BOX" not in said
