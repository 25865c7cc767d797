"""The lab's hosts with systemd cannot change this machine, and leave nothing behind on it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import host_image
from tests.lab import container
from tests.lab.systemd_host import SystemdHost
from tests.support.environment import ROOT
from tests.support.skips import REFUSED
from tests.support.systems import linux_only
from tests.support.waiting import wait_until

pytestmark = [linux_only, pytest.mark.slow]

CAP_SYS_MODULE, CAP_SYS_TIME = 16, 25
BOOT_AND_WAIT = """
import sys
from pathlib import Path
from tests.lab.network import Lab
from tests.lab.systemd_host import SystemdHost

with Lab(Path(sys.argv[1])) as lab:
    host = SystemdHost(lab, "master-0", "192.0.2.20", keys=[], files={})
    host.wait_for_boot()
    print(host.pid, host.group.path, flush=True)
    input()
"""


@pytest.fixture
def containers():
    if reason := container.why_unavailable():
        pytest.skip(reason)


def test_a_host_has_no_power_over_the_clock_or_the_kernel(containers, lab):
    host = SystemdHost(lab, "master-0", "192.0.2.20", keys=[], files={})
    host.wait_for_boot()

    # Those of its own processes, and of the commands that a test runs on it.
    for process in ("1", "self"):
        bounds = re.search(r"CapBnd:\s(\w+)", host.sh(f"cat /proc/{process}/status"))[1]
        assert not int(bounds, 16) & (1 << CAP_SYS_TIME | 1 << CAP_SYS_MODULE)
    for folder in ("/proc/sys", "/sys"):
        assert host.sh(f"findmnt -no OPTIONS {folder}").startswith("ro,")
    assert host.sh("systemctl is-system-running --wait") == "running\n"


def test_what_a_host_writes_stays_off_the_image(containers, lab):
    host = SystemdHost(lab, "master-0", "192.0.2.20", keys=[], files={"/etc/given": ""})
    host.wait_for_boot()

    host.sh("rm /etc/given /usr/bin/dig; touch /etc/written")

    assert (container.IMAGE / "usr/bin/dig").exists()
    assert not any((container.IMAGE / "etc" / name).exists() for name in ("given", "written"))


def test_a_killed_test_leaves_no_process_and_no_control_group(containers, tmp_path):
    command = [sys.executable, "-c", BOOT_AND_WAIT, tmp_path / "lab"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as test:
        pid, group = test.stdout.readline().split()
        systemd = psutil.Process(int(pid))
        assert Path(group).is_dir()

        test.kill()

        wait_until(lambda: not (systemd.is_running() or Path(group).exists()))


def test_a_refusal_is_the_reason_for_the_skip_and_leaves_nothing(containers, tmp_path, monkeypatch):
    refuse = tmp_path / "systemd-nspawn"
    refuse.write_text("#!/bin/sh\necho 'Failed to clone: Operation not permitted' >&2; exit 1\n")
    refuse.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    group = container.ControlGroup()
    monkeypatch.setattr(container, "ControlGroup", lambda: group)

    reason = container.why_unavailable.__wrapped__()

    assert reason == f"{REFUSED}: Failed to clone: Operation not permitted"
    assert not group.path.exists()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("apt", "why"), [(None, "with apt"), ("#!/bin/sh\nexit 100\n", "exit status 100")]
)
def test_an_image_that_cannot_be_made_is_named(apt, why, tmp_path, monkeypatch, capsys):
    if apt:
        (tmp_path / "apt-get").write_text(apt)
        (tmp_path / "apt-get").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("os.geteuid", lambda: 0)

    host_image.ensure_host_image(tmp_path / "host")

    said = capsys.readouterr().err
    assert "hosts with systemd will be skipped" in said and why in said
    assert not (tmp_path / "host").exists()
