"""Keys and certificates as OpenSSH makes them."""

import shutil
import subprocess
from pathlib import Path

import pytest

PASSPHRASE = "open sésame"


def ssh_keygen(*arguments):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs OpenSSH's ssh-keygen")
    return subprocess.check_output(["ssh-keygen", "-q", *arguments], text=True)


def make_key(path, *options, passphrase="", comment="me@example.com"):
    """Returns the public key's line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = options or ("-t", "ed25519")
    ssh_keygen(*kind, "-a", "1", "-N", passphrase, "-C", comment, "-f", path)
    return Path(f"{path}.pub").read_text(encoding="utf-8").strip()


def fingerprint_of(path):
    return ssh_keygen("-lf", f"{path}.pub").split()[1]


def certify(path, authority, validity="-5m:+1h"):
    ssh_keygen("-s", authority, "-I", "me", "-n", "core", "-V", validity, f"{path}.pub")
    return Path(f"{path}-cert.pub")
