"""Virtual environments that are filled from pinned lists, and only when a list has changed."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import system_packages
from system_packages import SetupError, say

INSTALLER = Path(__file__).resolve().parent
ROOT = INSTALLER.parent


def digest(inputs: list[Path]) -> str:
    return hashlib.sha256(b"".join([bytes(ROOT), *map(Path.read_bytes, inputs)])).hexdigest()


class Environment:
    """A virtual environment, which need not exist yet."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.bin = folder / ("Scripts" if sys.platform == "win32" else "bin")
        self.python = self.program("python")

    def program(self, name: str) -> Path:
        return self.bin / (f"{name}.exe" if sys.platform == "win32" else name)

    def call(self, *command: object, cwd: Path | None = ROOT) -> int:
        path = os.pathsep.join([str(self.bin), os.environ.get("PATH", "")])
        return subprocess.call(
            [str(word) for word in command], cwd=cwd, env={**os.environ, "PATH": path}
        )

    def complaint(self, *command: object) -> str:
        """Runs a checker. Returns what it printed if it failed, and otherwise nothing."""
        done = subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=True)
        printed = (done.stdout + done.stderr).decode(errors="replace").strip()
        return f"{printed}\n(exit status {done.returncode})" if done.returncode else ""

    def create(self) -> None:
        if self.python.exists() and shutil.which("pip", path=self.bin):
            return
        say(f"Creating {self.folder}...")
        system_packages.ensure_venv_module()
        if self.call(sys.executable, "-m", "venv", "--clear", self.folder):
            raise SetupError(f"Could not create {self.folder}. Check that the folder is writable.")

    def install(self, what: str, *arguments: object) -> None:
        say(f"Installing {what}...")
        pip = (self.python, "-m", "pip", "install", "-qq", "--disable-pip-version-check")
        if self.call(*pip, *arguments):
            raise SetupError(
                f"Could not install {what}; pip's message is above. Check the network and retry."
            )

    def install_once(self, stamp: str, inputs: list[Path], what: str, *arguments: object) -> None:
        """Installs, unless that was done before with the same inputs."""
        marker = self.folder / f"{stamp}.done"
        if not (marker.exists() and marker.read_text(encoding="utf-8") == digest(inputs)):
            self.install(what, *arguments)
            marker.write_text(digest(inputs), encoding="utf-8")

    def install_pins(self, pins: Path) -> None:
        self.create()
        self.install_once(
            pins.stem, [pins], "the pinned dependencies", "--require-hashes", "-r", pins
        )
