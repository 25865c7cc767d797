"""Completion, as a function and in the real shells."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from bootmedic.cli.completing import candidates
from tests.support.cluster_files import ClusterFiles
from tests.support.program import PROGRAM
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

LOAD = {
    "bash": ("bash --norc", "source <(bootmedic completion bash)"),
    "zsh": ("zsh -f", "autoload -U compinit; compinit -Du; source <(bootmedic completion zsh)"),
    "fish": ("fish --no-config", "bootmedic completion fish | source"),
}


@pytest.fixture
def files(home):
    made = ClusterFiles(home / "my cluster", "")
    made.machine("bootstrap", "203.0.113.10")
    made.machine("master-0", "192.0.2.20")
    return made


def words(*typed):
    return [word for word, _ in candidates(typed)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["d"], ["demo", "diagnose", "debug"]),
        (["--jump", "demo", "dia"], ["diagnose"]),
        (["demo", "pr"], ["private-subnet"]),
        (["bundle", "x", "--ob"], ["--obfuscate"]),
        (["bundle", "x", "--depth", ""], ["quick", "standard", "full"]),
        (["bundle", "x", "--depth", "=", "q"], ["quick"]),
        (["fix", "x", "reboot-h"], ["reboot-host"]),
        (["diagnose", ""], []),
        (["diagnose", "x", "--key", ""], []),
        (["ssh", "'unclosed", ""], []),
        (["ssh", "gate.example.com:dir", ""], []),
        (["ssh", "x", "bootstrap", "--", "--"], []),
    ],
)
def test_what_may_come_next(typed, expected):
    assert words(*typed) == expected


def test_hosts_come_from_the_directory_and_nothing_is_dialled(files):
    assert words("ssh", str(files.path), "") == ["bootstrap", "master-0"]
    assert words("fix", "~/my\\ cluster", "x", "--host", "m") == ["master-0"]


@pytest.mark.parametrize("shell", LOAD)
def test_tab_completes_a_command_a_folder_and_a_host(shell, files, home, tmp_path_factory):
    if not (shutil.which(shell) and shutil.which("tmux")):
        pytest.skip(f"needs {shell} and tmux")
    socket = tmp_path_factory.mktemp("tmux") / "s"
    path = os.pathsep.join([str(Path(PROGRAM).parent), os.environ["PATH"]])

    def tmux(*command):
        run = ["tmux", "-f", os.devnull, "-S", socket, *command]
        return subprocess.check_output(run, text=True, cwd=home, env={**os.environ, "PATH": path})

    def type_until(shown, *keys):
        tmux("send-keys", *keys)
        wait_until(lambda: shown in tmux("capture-pane", "-p"))

    program, load = LOAD[shell]
    tmux("new-session", "-d", "-x", "200", *program.split())
    try:
        type_until("ready-2", f"{load}; printf 'ready-%s\\n' 2", "Enter")
        type_until("bootmedic trust", "bootmedic tr", "Tab")
        type_until("cluster/", "my", "Tab")
        type_until(" master-0", " ma", "Tab")
    finally:
        tmux("kill-server")
