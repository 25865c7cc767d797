"""Steps for a person, from resources/guides.toml, with this cluster's names filled in."""

import shlex
import tomllib
from functools import cache
from importlib import resources

from bootmedic.core.diagnosis import missing_evidence
from bootmedic.core.diagnosis.installer_commands import installer
from bootmedic.core.model.fix import Instruction
from bootmedic.core.model.host import Role, Scope
from bootmedic.core.model.snapshot import Snapshot


@cache
def _guides() -> dict[str, list[dict[str, str]]]:
    text = (resources.files("bootmedic.resources") / "guides.toml").read_text(encoding="utf-8")
    return tomllib.loads(text)


def guide(name: str, /, **values: str) -> tuple[Instruction, ...]:
    """Return a guide's steps. The values are untrusted, so each is quoted in a command."""
    quoted = {key: shlex.quote(value) for key, value in values.items()}
    return tuple(
        Instruction(
            step["say"].format(**values),
            step.get("run", "").format(**quoted).strip(),
            step["on"].format(**values) if "on" in step else None,
        )
        for step in _guides()[name]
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
