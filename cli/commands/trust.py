import argparse
from contextlib import closing

from bootmedic.cli import console
from bootmedic.cli.opening import opened, with_progress
from bootmedic.core.case.case import Case
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host
from bootmedic.core.model.observation import HostKeyChange
from bootmedic.core.routing.connecting import NotConnected
from bootmedic.core.ssh.host_keys import known_as


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as case:
        host = case.host(arguments.host)
        change, explanation = _offer(case, host)
        if not explanation and arguments.fingerprint is None:
            print(f"The host key of {host.name} is already trusted.")
            return 0
        if change.revoked:
            raise BootmedicError(change.doubt, "The key cannot be trusted.")
        known = f"  known:   {change.expected}\n" if change.expected else ""
        console.say(
            f"{explanation}\n\n{known}  offered: {change.offered.fingerprint}\n".lstrip("\n")
        )
        if arguments.fingerprint is None and not console.interactive():
            raise BootmedicError(
                "Nothing was changed.", "To accept the offered key, pass it as --fingerprint."
            )
        if arguments.fingerprint not in (None, change.offered.fingerprint):
            raise BootmedicError(
                "The host offers another key than --fingerprint names.", "Nothing was changed."
            )
        if arguments.fingerprint is None and not console.confirm(
            f"Trust the offered key for {host.name}?"
        ):
            return 1
        case.trust_host_key(change)
        print(f"{change.offered.fingerprint} is now trusted for {host.name}, in this cluster only.")
    return 0


def _offer(case: Case, host: Host) -> tuple[HostKeyChange, str]:
    """Return the host's key, and why it stops a login, if it does."""
    try:
        link = with_progress(lambda cancel: case.connect(host, Purpose.HOST_KEY, cancel), None)
    except NotConnected as error:
        best = case.diagnosis().snapshot.rows[host.name][1].best
        if best is None or best.host_key_change is None:
            raise
        return best.host_key_change, best.host_key_change.doubt or error.findings[0].explanation
    with closing(link):
        return HostKeyChange(known_as(link.route.config), link.transport.offered_key.public), ""
