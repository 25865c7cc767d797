"""A lab host with a real OpenSSH server, and the ways in which it can be broken."""

import os
import re
import shutil
import subprocess
import time
from contextlib import suppress

import psutil

from bootmedic.core.practice.pki import SshKeyPair
from tests.support.servers import OPENSSH
from tests.support.waiting import wait_until

CURRENT_SSHD = OPENSSH / "sshd"
ONE_TIME_CODES = ("755224", "287082", "359152")  # RFC 4226, appendix D
SYSTEMD = "/lib/systemd"

_FILES = {
    "passwd": "root:x:0:0::/tmp:/bin/bash\nsshd:x:74:74::/run/sshd:/bin/false\n"
    "nobody:x:75:75::/run/sshd:/bin/false\ncore:x:1000:1000::/run/home/core:/bin/bash\n",
    "group": "root:x:0:\nsshd:x:74:\ncore:x:1000:\n",
    "shadow": "root:*:19000::::::\ncore:*:19000::::::\n",
    "hosts": "127.0.0.1 localhost\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n",
}


class LabHost:
    def __init__(self, lab, name, *addresses, keys, options="", program=None):
        self.name, self.addresses = name, addresses
        self.root = lab.folder / name
        self.home = self.root / "home/core"
        self.log = self.root / "sshd.log"
        (self.home / ".ssh").mkdir(parents=True)
        os.chown(self.home, 1000, 1000)
        self.authorize(*keys)
        for file, content in _FILES.items():
            (self.root / file).write_text(content)
        mounts = [f"{self.root / file} /etc/{file} none bind" for file in _FILES]
        mounts += [f"{name} /run tmpfs defaults", f"{name} /var/log tmpfs defaults"]
        mounts += [f"{self.root}/home /run/home none bind,X-mount.mkdir"]
        (self.root / "fstab").write_text("\n".join(mounts) + "\n")
        self.namespace = lab.namespace(
            f"mount --all --no-mtab --fstab {self.root}/fstab; hostname {name}; "
            "mkdir -p /run/sshd /run/lab /var/empty"
        )
        lab.plug(self.namespace, *addresses)
        self._program = program
        self._options = options
        self._listener = None
        self.rebuild()

    def authorize(self, *public_keys):
        (self.home / ".ssh/authorized_keys").write_text("\n".join(public_keys) + "\n")

    def set_password(self, password):
        command = ["openssl", "passwd", "-6", "-stdin"]
        hashed = subprocess.check_output(command, input=password, text=True).strip()
        (self.root / "shadow").write_text(_FILES["shadow"].replace("core:*", f"core:{hashed}"))

    def ask_through_pam(self, *, password, code):
        """The codes are those of ONE_TIME_CODES, in order."""
        (self.root / "oath").write_text(f"HOTP core - {b'12345678901234567890'.hex()}\n")
        rules = [
            *["auth requisite pam_unix.so nodelay"] * password,
            *[f"auth required pam_oath.so usersfile={self.root}/oath window=5"] * code,
            "account required pam_permit.so",
            "session required pam_permit.so",
        ]
        (self.root / "pam").write_text("\n".join(rules) + "\n")
        self.namespace.sh(f"mount --bind {self.root}/pam /etc/pam.d/sshd")

    def rebuild(self):
        """Start with a new host key."""
        self.host_key = SshKeyPair.generate()
        (self.root / "host_key").write_bytes(self.host_key.private)
        (self.root / "host_key").chmod(0o600)
        self.start_sshd()

    def start_sshd(self):
        self.stop_sshd()
        (self.root / "sshd_config").write_text(
            f"{self._options}\nHostKey {self.root}/host_key\nPidFile none\nStrictModes no\n"
            "LogLevel VERBOSE\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            "PrintMotd no\nSubsystem sftp internal-sftp\n"
        )
        (self.root / "sshd").unlink(missing_ok=True)
        program = self._program or shutil.copy(shutil.which("sshd"), self.root / "sshd")
        self._listen(program, "-D", "-e", "-f", self.root / "sshd_config")

    def stop_sshd(self, *, sessions_too=True):
        listener, self._listener = self._listener, None
        if listener:
            processes = psutil.Process(listener.pid).children(recursive=sessions_too)
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            listener.wait()

    def serve_instead(self, command):
        """Put something other than sshd on port 22."""
        self.stop_sshd()
        self._listen("socat", "TCP-LISTEN:22,fork,reuseaddr", f"SYSTEM:{command}")

    def replace_sshd_on_disk(self):
        """The listener runs its file again for each client."""
        (self.root / "sshd").unlink()
        (self.root / "sshd").write_text("#!/bin/sh\nexit 255\n")
        (self.root / "sshd").chmod(0o755)

    def filter(self, *rules):
        """Replace the firewall with these nftables rules."""
        chain = (
            "chain input { type filter hook input priority 0; "
            + "".join(f"{r}; " for r in rules)
            + "}"
        )
        self.namespace.sh(f"nft 'flush ruleset; table inet lab {{ {chain}; }}'")

    def drop_packets(self):
        self.filter("meta l4proto tcp drop")

    def start_gateway(self, entries, pair, authority):
        """Debian's gateway cannot demand a client certificate, so socat does that in front."""
        start = int(time.time() * 1e6)
        export = "".join(
            f"__REALTIME_TIMESTAMP={start + n}\n__MONOTONIC_TIMESTAMP={n + 1}\n"
            f"_BOOT_ID={'a' * 32}\n_HOSTNAME={self.name}\n_PID=7\n_SYSTEMD_UNIT={unit}.service\n"
            f"SYSLOG_IDENTIFIER={unit}\nMESSAGE={message}\n\n"
            for n, (unit, message) in enumerate(entries)
        )
        self.namespace.sh(f"{SYSTEMD}/systemd-journal-remote -o /run/lab/boot.journal -", export)
        (self.root / "pair.pem").write_bytes(pair.certificate_pem + pair.key_pem)
        (self.root / "ca.pem").write_bytes(authority.certificate_pem)
        log, gateway = self.root / "gateway.log", f"{SYSTEMD}/systemd-journal-gatewayd"
        self.namespace.spawn(
            "systemd-socket-activate", "-l", "127.0.0.1:19530", gateway, "-D", "/run/lab", log=log
        )
        files = f"cert={self.root}/pair.pem,cafile={self.root}/ca.pem"
        front = f"OPENSSL-LISTEN:19531,fork,{files},verify=1"
        self.namespace.spawn("socat", front, "TCP:127.0.0.1:19530", log=log)
        self.wait_for_port(19530)
        self.wait_for_port(19531)

    def wait_for_port(self, port):
        wait_until(lambda: self.namespace.sh(f"ss -Hltn sport = :{port}"), self.log.read_text)

    def logged(self, words):
        return self.log.read_text().count(words)

    @property
    def logins(self):
        return len(re.findall(r"Accepted \S+ for ", self.log.read_text()))

    def _listen(self, *command):
        self._listener = self.namespace.spawn(*command, log=self.log)
        self.wait_for_port(22)
