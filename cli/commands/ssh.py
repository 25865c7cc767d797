import argparse
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from bootmedic.cli import console, report_text
from bootmedic.cli.debug_pod import debug_pod
from bootmedic.cli.local_terminal import size
from bootmedic.cli.opening import mention_marking, opened, with_progress
from bootmedic.cli.remote_shell import run_remote
from bootmedic.core.case.case import Case
from bootmedic.core.errors import UnusableInput
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.model.history import Purpose
from bootmedic.core.routing.connecting import NotConnected, check_may_dial
from bootmedic.core.storage.recording import Recording

NO_CONNECTION = 255


def run(arguments: argparse.Namespace) -> int:
    if not arguments.via_pod and (arguments.yes or arguments.image):
        raise UnusableInput("--yes and --image are for a debug pod.", "Add --via-pod NODE.")
    with opened(arguments) as case, ExitStack() as stack:
        pod = None
        if node := arguments.via_pod:
            with_progress(case.pods.learn_nodes, None)
            check_may_dial(case.mode, case.host(arguments.host))
            pod = stack.enter_context(debug_pod(case, node, arguments.image, yes=arguments.yes))
        return log_in(
            case,
            arguments.host,
            arguments.remote,
            force_terminal=arguments.tty,
            forward_key=arguments.forward_key,
            record=arguments.record,
            pod=pod,
        )


def log_in(
    case: Case,
    name: str,
    words: list[str],
    *,
    force_terminal: bool = False,
    forward_key: bool = False,
    record: Path | None = None,
    pod: DebugPod | None = None,
) -> int:
    host = case.host(name)
    mention_marking(case, host)
    describe = (lambda: f"Finding a way to {host.name}…") if sys.stderr.isatty() else None
    purpose = Purpose.COMMAND if words else Purpose.TERMINAL
    try:
        link = with_progress(partial((pod or case).connect, host, purpose), describe)
    except NotConnected as error:
        if not error.findings:
            raise
        console.say(f"bootmedic: {error.cause}")
        lines = report_text.finding_lines(error.findings[0], console.Style(sys.stderr))
        print("\n".join(lines), file=sys.stderr)
        return NO_CONNECTION
    recording = None
    with closing(link), ExitStack() as stack:
        if record:
            recording = stack.enter_context(closing(Recording(record, host.name, size())))
        # As with ssh, the words are joined and the remote shell splits them again.
        status = run_remote(
            link,
            " ".join(words) or None,
            force_terminal=force_terminal,
            forwarded_keys=case.keys.keyset.forwardable() if forward_key else (),
            recording=recording,
        )
    if recording and recording.trouble:
        console.say(recording.trouble)
    return status
