"""Decides how much is taken from a host, and builds the command that asks for it."""

import math
import shlex
from dataclasses import dataclass

from bootmedic import resources
from bootmedic.core.model.bundle import Depth
from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.host import Role

PROGRAM = "bootmedic-gather"

# Times --timeout. The script gives up on a hung tool before the reader gives up on the host.
_TOOL_TIMEOUTS = 2
STALL_TIMEOUTS = 5
LONGEST_SECONDS = 3600  # for one host, however slowly it drips

_QUICK_LINES = 1000
_END_OF_JOURNAL = 5000

_EVERY_HOST = ("sshd", "crio", "sssd", "kubelet")
_BOOTSTRAPPING = ("node-image-pull", "release-image", "bootkube", "approve-csr")
_BOOTSTRAP = (
    *_BOOTSTRAPPING,
    "crio-configure",
    "image-customization",
    "ironic",
    "ironic-dnsmasq",
    "ironic-httpd",
    "ironic-ramdisk-logs",
    "master-bmh-update",
    "metal3-baremetal-operator",
    "release-image-download",
)
_NODE = (
    "machine-config-daemon-firstboot",
    "machine-config-daemon-host",
    "machine-config-daemon-pull",
    "openshift-azure-routes",
    "openshift-gcp-routes",
    "pivot",
)
# With no bootstrap host, a control-plane host does that work first.
_IN_PLACE = {
    DirectoryKind.AGENT: (*_BOOTSTRAPPING, "agent", "assisted-service"),
    DirectoryKind.SINGLE_NODE: (*_BOOTSTRAPPING, "install-to-disk"),
}
# The script goes through a pipe, or sudo would copy all of it into the journal.
_LAUNCHER = (
    'script=$1; shift; root="sudo -n"; $root true </dev/null 2>/dev/null || root=; '
    'printf "%s\\n" "$script" | $root sh -s -- "$@"'
)


@dataclass(frozen=True, slots=True)
class Extent:
    """Which journals are taken from a host, and how much of each."""

    units: tuple[str, ...]
    lines: int | None  # from the end of each log; None is all of it
    journal_lines: int | None  # the same, of the whole journal
    earlier_boots: bool

    @classmethod
    def of(cls, depth: Depth, role: Role, kind: DirectoryKind) -> "Extent":
        bootstrap, quick, full = role is Role.BOOTSTRAP, depth is Depth.QUICK, depth is Depth.FULL
        in_place = _IN_PLACE.get(kind, ()) if role is Role.MASTER else ()
        return cls(
            (*(_BOOTSTRAP if bootstrap else (*in_place, *_NODE)), *_EVERY_HOST),
            _QUICK_LINES if quick else None,
            None if full or (bootstrap and not quick) else _END_OF_JOURNAL,
            full,
        )

    def command(self, token: str, timeout: float) -> str:
        script = (resources.FOLDER / "gather.sh").read_text(encoding="utf-8")
        arguments = (
            f"token={token}",
            f"seconds={math.ceil(timeout * _TOOL_TIMEOUTS)}",
            f"lines={self.lines or 'all'}",
            f"whole={self.journal_lines or 'all'}",
            f"boots={'all' if self.earlier_boots else 'this'}",
            f"inspect={'no' if self.lines else 'yes'}",
            *(f"unit={unit}" for unit in self.units),
        )
        return shlex.join(["sh", "-c", _LAUNCHER, PROGRAM, script, *arguments])
