"""Shows the export's third step."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedWidget

from bootmedic.core.bundle import layout
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.gui.background import Task
from bootmedic.gui.export.checklist import Checklist, Entry
from bootmedic.gui.export.file_pane import FilePane
from bootmedic.gui.export.files import Contents, figures
from bootmedic.gui.export.missing import MissingList
from bootmedic.gui.export.shared_draft import SharedDraft
from bootmedic.gui.export.step import Step
from bootmedic.gui.logs.search_bar import switch
from bootmedic.gui.widgets.layout import column, row
from bootmedic.gui.widgets.text import Prose, label, quantity

_FEW = 14  # files, so that every folder starts open
_PAPERS = {layout.REPORT, layout.MANIFEST, *layout.RECORDS}  # they depend on the ticks


class PreviewStep(Step):
    """Shows every file that would leave this computer, and lets the user leave any out."""

    title = "Check what will be in the bundle"
    changed = Signal()

    def __init__(self, collect_again: Callable[[], object]) -> None:
        super().__init__()
        self._shared: SharedDraft | None = None
        self._contents = Contents({}, [], [])
        self._current = Entry("", ())
        self._direction = 0  # in which the next file is entered
        self._rewriting = Task(self, reads="The draft")
        self._outdated = ""  # why the papers cannot be shown, if they lag behind the ticks
        self._tally = Prose(css_class="muted")
        self._shortfall = label(css_class="caution")
        self._files_tab = switch("Files", lambda: self._turn_to(0), "file", "")
        self._missing_tab = switch("Missing", lambda: self._turn_to(1), "status-removed", "")
        tabs = QButtonGroup(self)
        tabs.addButton(self._files_tab)
        tabs.addButton(self._missing_tab)
        self.tree = Checklist("Files in the bundle", "File", {"Size": 7, "Redacted": 9})
        self.pane, self.missing = FilePane(), MissingList(collect_again)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=14)
        splitter.addWidget(self.tree)
        splitter.addWidget(self.pane)
        splitter.setSizes([4300, 6100])
        self._stack = QStackedWidget()
        self._stack.addWidget(splitter)
        self._stack.addWidget(self.missing)
        heading = row((self._tally, 1), self._shortfall, 4, self._files_tab, self._missing_tab)
        self.setLayout(column(heading, (self._stack, 1), spacing=10))
        self.tree.chosen.connect(self._show_entry)
        self.tree.toggled.connect(self._rewrite)
        self._rewriting.failed.connect(self._not_rewritten)
        self.pane.ran_out.connect(self._go_to_redacted_file)

    @property
    def left_out(self) -> list[str]:
        return self.tree.keys(ticked=False)

    @property
    def has_files(self) -> bool:
        return any(entry.ticked and not entry.required for entry in self.tree.root.leaves())

    def show_draft(self, shared: SharedDraft, contents: Contents) -> list[str]:
        """Show a draft. Unticked files stay so; return those of them that it does not hold."""
        unticked = set(self.left_out)
        self._shared, self._contents = shared, contents
        self.tree.fill(contents.entries, lambda path: path not in unticked)
        if len(contents.members) <= _FEW:
            self.tree.expandAll()
        if first := next(self.tree.root.leaves(), None):
            self.tree.select(first.key)
        self.missing.show_missing(contents.missing)
        failed = sum(not missing.by_choice for missing in contents.missing)
        self._missing_tab.setText(f" Missing ({len(contents.missing):,})")
        self._shortfall.setVisible(bool(failed))
        self._shortfall.setText(f"{quantity(failed, 'part')} could not be collected")
        self._files_tab.click()
        if self.left_out:
            self._rewrite()
        self._count()
        return sorted(unticked - contents.members.keys())

    def release(self) -> None:
        self._rewriting.stop()
        self._shared, self._outdated = None, ""
        self.pane.show_nothing("", "")

    def take_focus(self) -> bool:
        (self.missing.table if self._stack.currentIndex() else self.tree).setFocus()
        return True

    def _turn_to(self, position: int) -> None:
        self._stack.setCurrentIndex(position)

    def _rewrite(self) -> None:
        if not (shared := self._shared):
            return
        left_out = self.left_out

        def rewrite(cancel: CancelToken) -> Contents:
            with shared.in_use() as draft:
                draft.leave_out(left_out, cancel)
                return Contents.of(draft)

        self._rewriting.start(rewrite, self._rewritten)
        self._refresh("Rewriting this for the files that are ticked…")

    def _rewritten(self, contents: Contents) -> None:
        self._contents = contents
        self.tree.relabel(contents.entries)
        self._refresh("")

    def _not_rewritten(self, error: BootmedicError) -> None:
        self._refresh(str(error))

    def _refresh(self, outdated: str) -> None:
        self._outdated = outdated
        if self._current.key in _PAPERS:
            self._show_entry(self._current)
        self._count()

    def _count(self) -> None:
        members = [self._contents.members[path] for path in self.tree.keys(ticked=True)]
        behind = len(self._contents.members) - len(members)
        if not self.has_files:
            advice = "Tick at least one file."
        elif behind:
            advice = f"{behind:,} unticked. The saved bundle will quote no unticked file."
        else:
            advice = "Untick whatever should stay behind."
        self._tally.set(f"{figures(members)}\n{advice}")
        self.pane.offer_steps(any(member.redactions for member in members))
        self.changed.emit()

    def _show_entry(self, entry: Entry) -> None:
        self._current = entry
        if entry.children:
            holds = quantity(entry.total, "file")
            self.pane.show_nothing(entry.key, f"This folder holds {holds}. Choose one to read it.")
        elif self._outdated and entry.key in _PAPERS:
            self.pane.show_nothing(entry.key, self._outdated)
        elif self._shared:
            self.pane.open(self._shared, self._contents.members[entry.key], self._direction)

    def _go_to_redacted_file(self, direction: int) -> None:
        """Go to the next ticked file with redactions, wrapping round at the end."""
        files = list(self.tree.root.leaves())[::direction]
        if self._current.children:
            start = files.index(list(self._current.leaves())[::direction][0])
        else:
            start = files.index(self._current) + 1
        for entry in files[start:] + files[:start]:
            if entry.ticked and self._contents.members[entry.key].redactions:
                self._direction = direction
                if entry is self._current:
                    self._show_entry(entry)
                else:
                    self.tree.select(entry.key)
                self._direction = 0
                return
