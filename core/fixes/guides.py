"""Steps for a person, from a guides.toml, with this cluster's names filled in."""

import shlex
import tomllib
from functools import cache
from importlib import resources

from bootmedic.core.diagnosis import missing_evidence
from bootmedic.core.diagnosis.installer_commands import installer
from bootmedic.core.model.fix import Instruction
from bootmedic.core.model.host import Role, Scope
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import PLATFORMS

_Guides = dict[str, list[dict[str, str]]]


@cache
def _guides(package: str) -> _Guides:
    file = resources.files(package) / "guides.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


def platform_guides(platform: str | None) -> _Guides:
    """Return the guides in a platform's own package."""
    return _guides(f"bootmedic.core.platforms.{platform}") if platform in PLATFORMS else {}


def guide(name: str, /, **values: str) -> tuple[Instruction, ...]:
    """Fill in one of the general guides."""
    return filled(_guides("bootmedic.resources")[name], **values)


def filled(steps: list[dict[str, str]], /, **values: str) -> tuple[Instruction, ...]:
    """Fill in a guide. The values are untrusted, so each is quoted in a command."""
    quoted = {key: shlex.quote(value) for key, value in values.items()}
    return tuple(
        Instruction(
            step["say"].format(**values),
            step.get("run", "").format(**quoted).strip(),
            step["on"].format(**values) if "on" in step else None,
        )
        for step in steps
    )


def gather(snapshot: Snapshot, *options: str) -> Instruction:
    """Return the installer's `gather` command, with the hosts' addresses if they are known."""
    words = []
    addresses = snapshot.bootstrap.addresses if snapshot.bootstrap else ()
    if bootstrap := next((a.address for a in addresses if a.scope is Scope.PUBLIC), None):
        masters = (h for h in snapshot.hosts if h.role is Role.MASTER and h.addresses)
        words = ["--bootstrap", bootstrap]
        words += (word for host in masters for word in ("--master", host.addresses[-1].address))
    command = f"{installer(snapshot, 'gather', 'bootstrap')} {shlex.join([*words, *options])}"
    return Instruction(
        "If support asks for the installer's own logs, this gathers them.", command.strip()
    )


def export(snapshot: Snapshot) -> Instruction:
    return missing_evidence.export(
        snapshot, "Export a support bundle: it can now hold the hosts' logs."
    )
