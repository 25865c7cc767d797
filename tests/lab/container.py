"""Runs the lab's image under systemd-nspawn, on a private disk and in a control group of its own.

nspawn makes the kernel's settings read-only, and what runs inside lacks the capability to set the
clock. The disk is in memory, and ends with the namespace.
"""

import shutil
import subprocess
import uuid
from contextlib import closing
from functools import cache
from pathlib import Path

from tests.lab import network
from tests.support.environment import ROOT
from tests.support.skips import REFUSED

IMAGE = ROOT / ".servers/host/root"
DISK = "/run/disk"
WITHOUT_POWER = ("setpriv", "--bounding-set=-sys_time,-sys_module,-sys_rawio,-syslog,-wake_alarm")

# It removes the group once we close its input or die. The group's processes may take a moment.
_KEEP_GROUP = """
mkdir "$0"; echo; read -r line || :
for try in $(seq 100); do find "$0" -depth -type d -delete 2>/dev/null && exit; sleep 0.1; done
exit 1
"""
_MOUNT_DISK = f"""
mount -t tmpfs run /run
mount --mkdir -t tmpfs -o size=120G disk {DISK}
cd {DISK}; mkdir image upper work root
mount --bind -o ro "$0" image
mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work overlay root
"""
# nspawn must see the group as the root of the only hierarchy, with process 1 inside it.
_ENTER_GROUP = """
echo 0 > "$0/cgroup.procs"
exec unshare --mount --cgroup --pid --fork --kill-child --mount-proc sh -ec '
    mount -t tmpfs groups /sys/fs/cgroup; mount -t cgroup2 groups /sys/fs/cgroup; exec "$@"
' sh "$@"
"""
_NSPAWN = (
    *("env", "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1", "systemd-nspawn", "--quiet"),
    *("--register=no", "--keep-unit", "--settings=no", "--console=passive"),
    *("--resolv-conf=off", "--timezone=off", "--link-journal=no", f"--directory={DISK}/root"),
)


@cache
def why_unavailable():
    if reason := network.why_unavailable():
        return reason
    if not (IMAGE.with_name("ready").exists() and shutil.which("systemd-nspawn")):
        return (
            "needs systemd-nspawn and the image of the lab's hosts: on Debian or Ubuntu, run "
            "`python3 installer/dev.py test`"
        )
    try:
        with closing(ControlGroup()) as group, closing(network.Namespace()) as namespace:
            mount_disk(namespace)
            _run(namespace.command(*nspawn(group, "true")))
    except OSError as error:
        return f"{REFUSED}: {error}"
    return None


def mount_disk(namespace):
    _run(namespace.command("sh", "-ec", _MOUNT_DISK, IMAGE))


def nspawn(group, *words):
    """Returns the command, for a namespace whose disk is mounted."""
    return [*WITHOUT_POWER, "sh", "-ec", _ENTER_GROUP, group.path, *_NSPAWN, *words]


class ControlGroup:
    """Lives while its keeper reads from us, so that it ends with us whatever happens."""

    def __init__(self):
        self.path = _own_group() / f"bootmedic-lab-{uuid.uuid4().hex[:12]}"
        self._keeper = subprocess.Popen(
            ["sh", "-ec", _KEEP_GROUP, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,  # out of the reach of Ctrl+C
        )
        if not self._keeper.stdout.readline():
            raise OSError(self._keeper.communicate()[1].strip())

    def close(self):
        self._keeper.communicate()
        assert not self._keeper.returncode, f"{self.path} is still in use"


def _own_group():
    """A group beneath this one stays within whatever limits this process was given."""
    find = ["findmnt", "--noheadings", "--first-only", "--types", "cgroup2", "--output", "TARGET"]
    mounted = subprocess.run(find, capture_output=True, text=True).stdout.strip()
    if not mounted:
        raise OSError("no cgroup2 file system is mounted")
    lines = Path("/proc/self/cgroup").read_text(encoding="utf-8").splitlines()
    return Path(mounted + next(line[3:] for line in lines if line.startswith("0::")))


def _run(command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise OSError(done.stderr.strip() or f"exit status {done.returncode}")
