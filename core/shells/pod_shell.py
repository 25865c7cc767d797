"""Runs a terminal's shell on a node, through a debug pod."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from bootmedic.core.case.case import Case
from bootmedic.core.errors import BootmedicError
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.shells.shell import Requests, Shell, ShellState, Stage
from bootmedic.core.ssh.session import TERM


class PodShell(Shell):
    """A shell in a debug pod, which removes the pod when it ends."""

    def __init__(
        self,
        case: Case,
        pod: DebugPod,
        on_output: Callable[[bytes], object],
        on_state: Callable[[ShellState], object],
    ) -> None:
        super().__init__(case, pod.host, on_output, on_state)
        self._pod = pod

    def _run_session(self, requests: Requests) -> ShellState:
        try:
            state = self._use_pod(requests)
        except BootmedicError as error:
            state = ShellState(Stage.FAILED, error.cause, error.next_step)
        finally:
            was_there = not self._pod.removed
            trouble = self._case.pods.remove(self._pod.run)
        outcome = trouble or ("The debug pod was removed." if was_there else "")
        return replace(state, next_step=f"{state.next_step} {outcome}".strip())

    def _use_pod(self, requests: Requests) -> ShellState:
        pod = self._pod
        shell = pod.shell(None, self.size, TERM, self._cancel)
        with closing(shell), self._cancel.on_cancel(shell.close):
            self._relay(shell, (pod.label,), requests, lambda: None)
        if shell.exit_status < 0:
            return ShellState(Stage.ENDED if pod.removed else Stage.LOST, pod.why_ended(shell))
        return self._ended(shell)
