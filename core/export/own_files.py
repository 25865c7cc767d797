"""Makes the files that a bundle writes itself: the manifest, the records and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.recording import as_json, stored_part
from bootmedic.core.bundle.report.page import html_report
from bootmedic.core.bundle.staged_tree import staged_tree
from bootmedic.core.bundle.staging import Staged, Staging
from bootmedic.core.bundle.withholding import without_quotes
from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.cluster_identity import described
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.export.receiver import as_received
from bootmedic.core.fixes.catalogue import with_fixes
from bootmedic.core.model.bundle import Manifest
from bootmedic.core.model.history import Login
from bootmedic.core.model.snapshot import Diagnosis, Snapshot


@dataclass(frozen=True)
class OwnFiles:
    """A bundle's own files, for one choice of files to leave out."""

    left_out: frozenset[str]
    diagnosis: Diagnosis
    manifest: Manifest
    files: dict[str, Staged]
    report_records: bytes  # all that the report was made from, as JSON


@dataclass(frozen=True)
class OwnFileMaker:
    """Makes a bundle's own files from records that are redacted and aliased already."""

    case: Case
    staging: Staging
    snapshot: Snapshot
    logins: tuple[Login, ...]

    def make(self, manifest: Manifest, left_out: frozenset[str], cancel: CancelToken) -> OwnFiles:
        """Make the files. `manifest` has no members yet."""
        kept = {path: file for path, file in self.staging.staged.items() if path not in left_out}
        logins = () if layout.LOGINS in left_out else self.logins
        snapshot = without_quotes(self.snapshot, left_out, kept)
        snapshot = replace(snapshot, cluster=described(snapshot.cluster, snapshot.kube))
        files: dict[str, Staged] = {}

        def add(path: str, content: bytes) -> None:
            files[path] = self.staging.keep(path, [content])
            if path not in left_out:
                kept[path] = files[path]

        def listed() -> Manifest:
            return replace(manifest, members=tuple(kept[path].member for path in sorted(kept)))

        add(layout.SNAPSHOT, as_json(stored_part(snapshot)))
        add(layout.LOGINS, as_json(logins))
        diagnosis = self._diagnosis(kept, manifest.made_at, cancel)
        add(layout.FINDINGS, as_json(diagnosis.findings))
        add(layout.REPORT, html_report(diagnosis, listed(), logins).encode(errors="replace"))
        manifest = listed()
        files[layout.MANIFEST] = self.staging.keep(layout.MANIFEST, [as_json(manifest)])
        return OwnFiles(
            left_out, diagnosis, manifest, files, as_json((diagnosis, manifest, logins))
        )

    def _diagnosis(
        self, kept: Mapping[str, Staged], time: datetime, cancel: CancelToken
    ) -> Diagnosis:
        tree = staged_tree(layout.top_folder(time), kept.values(), time)
        seen = as_received(self.case, tree, self.snapshot.path, cancel)
        if aliases := self.staging.aliases:  # the user's own rules may name their site
            seen = replace(seen, rules=aliases.record(seen.rules))
        diagnosis = with_fixes(diagnose(seen))
        diagnosis = replace(diagnosis, snapshot=replace(diagnosis.snapshot, logs=(), rules=()))
        return self.case.redactor.record(diagnosis)
