"""Real journals on lab hosts."""

import subprocess
import time
import uuid
from pathlib import Path

from tests.lab.host import SYSTEMD


def equip(host):
    """Gives a lab host sudo, a machine id, and a /usr/local/bin and an /opt of its own."""
    (host.root / "machine-id").write_text(f"{uuid.uuid4().hex}\n")
    host.namespace.sh(
        "for folder in /usr/local/bin /opt /etc/sudoers.d; do mount -t tmpfs -o mode=755 tmpfs "
        f"$folder; done; mount --bind {host.root}/machine-id /etc/machine-id; "
        "echo 'core ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/core; chmod 440 /etc/sudoers.d/core"
    )


def write_journal(host, entries, boot=None):
    """Adds (unit, message) pairs, from any iterable, to the journal of an equipped host."""
    machine = (host.root / "machine-id").read_text().strip()
    this_boot = (
        Path("/proc/sys/kernel/random/boot_id").read_text(encoding="utf-8").strip().replace("-", "")
    )
    start, folder = (
        int((time.time() - (7200 if boot else 3600)) * 1e6),
        f"/var/log/journal/{machine}",
    )
    script = (
        f"mkdir -p {folder}; {SYSTEMD}/systemd-journal-remote -o {folder}/{uuid.uuid4()}.journal -"
    )
    command = host.namespace.command("sh", "-ec", script)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as writer:
        writer.stdin.writelines(
            f"__REALTIME_TIMESTAMP={start + n}\n__MONOTONIC_TIMESTAMP={start % 10**11 + n}\n"
            f"_BOOT_ID={boot or this_boot}\n_MACHINE_ID={machine}\n_HOSTNAME={host.name}\n_PID=7\n"
            f"_SYSTEMD_UNIT={unit}.service\nSYSLOG_IDENTIFIER={unit}\nMESSAGE={message}\n\n"
            for n, (unit, message) in enumerate(entries)
        )
    assert writer.returncode == 0
