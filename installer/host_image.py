"""Unpacks the root file system that the lab's systemd hosts boot from.

The packages come through this machine's own apt configuration. They are only unpacked: none of
their scripts runs, and nothing is installed on this machine.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from system_packages import say

PACKAGES = (
    "?essential",
    # What CoreOS has, and the inspection of a host uses.
    "bind9-dnsutils",
    "chrony",
    "containernetworking-plugins",
    "crun",
    "curl",
    "dbus",
    "gawk",
    "iproute2",
    "iputils-ping",
    "openssh-server",
    "podman",
    "procps",
    "sudo",
    "systemd",
    # The servers of a site.
    "dnsmasq-base",
    "docker-registry",
    "haproxy",
    "squid",
    # Slows a program's writes to disk.
    "strace",
)
_MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")


def ensure_host_image(folder: Path) -> None:
    """Unpacks the image into `folder`, unless it is there. Says why, if it cannot."""
    ready, wanted = folder / "ready", " ".join(PACKAGES)
    if ready.exists() and ready.read_text(encoding="utf-8") == wanted:
        return
    skipped = "The tests of hosts with systemd will be skipped"
    if sys.platform != "linux" or os.geteuid() != 0:
        say(f"{skipped}: they need root on Linux.")
        return
    if not shutil.which("apt-get"):
        say(f"{skipped}: their image is made from Debian's or Ubuntu's packages, with apt.")
        return
    say("Unpacking an image for the lab's hosts...")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)  # it holds set-user-id programs that get no updates
    try:
        with tempfile.TemporaryDirectory() as downloads:
            _unpack(_download(Path(downloads)), folder / "root")
    except (OSError, subprocess.CalledProcessError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        say(f"{skipped}, because their image could not be made. {error}")
    else:
        ready.write_text(wanted, encoding="utf-8")


def _download(folder: Path) -> list[Path]:
    """Returns the packages and all that they need, as for a machine with nothing installed."""
    for name in ("lists/partial", "archives/partial"):
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    folder.chmod(0o755)  # apt downloads as a user of its own
    settings = {
        "Dir::State::status": folder / "status",
        "Dir::State::extended_states": folder / "extended_states",
        "Dir::State::lists": folder / "lists",
        "Dir::Cache": folder,
        "Dir::Cache::archives": folder / "archives",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.call([*apt, "update"])  # a source that fails may be one that is not needed
    subprocess.check_call(
        [*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES]
    )
    return sorted(folder.glob("archives/*.deb"))


def _unpack(packages: list[Path], root: Path) -> None:
    for name in _MERGED_INTO_USR:
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    tar = ["tar", "-x", "-C", str(root), "--keep-directory-symlink"]
    tar += [f"--exclude=./usr/share/{name}" for name in ("doc", "info", "locale", "man")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for archive in pool.map(_decompress, packages):
            subprocess.check_call([*tar, "-f", str(archive)])
            archive.unlink()


def _decompress(package: Path) -> Path:
    archive = package.with_suffix(".tar")
    with archive.open("wb") as output:
        subprocess.check_call(["dpkg-deb", "--fsys-tarfile", str(package)], stdout=output)
    return archive
