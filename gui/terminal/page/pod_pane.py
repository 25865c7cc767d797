"""Shows a shell in a debug pod."""

from collections.abc import Callable

from bootmedic.core.case.case import Case
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.shells.pod_shell import PodShell
from bootmedic.core.shells.shell import Shell, ShellState
from bootmedic.gui.session import Session
from bootmedic.gui.terminal.page.pane import Pane


class PodPane(Pane):
    """A pane whose pod is removed with it, so that reconnecting needs a new plan."""

    _AGAIN, _HOW_AGAIN = "New pod…", "Press Enter for a new one."

    def __init__(self, session: Session, pod: DebugPod, ask_again: Callable[[], object]) -> None:
        self._pod, self._ask_again = pod, ask_again
        super().__init__(session, pod.host)

    @property
    def title(self) -> str:
        return f"{self.host} (debug pod)"

    @property
    def whereabouts(self) -> str:
        if self.is_open:
            return "via a debug pod, which is removed when you close this terminal"
        return super().whereabouts

    def reconnect(self) -> None:
        self._ask_again()

    def _new_shell(self, case: Case, on_state: Callable[[ShellState], object]) -> Shell:
        return PodShell(case, self._pod, self.view.feed, on_state)
