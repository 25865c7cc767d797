"""Diagnoses lines of text with the real rules, and no files."""

import io
from datetime import UTC, datetime

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.model.progress import Progress
from bootmedic.core.model.snapshot import Mode, Snapshot
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.signatures.rulebook import load_rulebook
from bootmedic.core.signatures.scan import Scanner

NOW = datetime(2026, 1, 2, 4, tzinfo=UTC)
# Findings that checks make, and which a rule may follow from.
CHECKED_IDS = {
    "certificates-expired",
    "csrs-pending",
    "etcd-certificate-address",
    "etcd-needs-three-nodes",
    "host-cannot-reach-registry",
    "host-clock-skew",
    "host-etcd-disk-slow",
    "installer-used-private-address",
    "machine-error",
    "mtu-black-hole",
    "sshd-replaced",
}


def findings_in(*logs, kind=LogKind.OTHER, progress=None, book=None, role=None, **cluster):
    """Each log is a list of lines."""
    book, described = book or load_rulebook(), Cluster(DirectoryKind.LOG_ONLY, **cluster)
    scanner = Scanner(book, Redactor(), described, NOW)
    scanned = tuple(
        scanner.scan(
            LogFile(f"log-{n}", f"log {n}", kind, role=role),
            io.BytesIO("\n".join(lines).encode()),
            CancelToken(),
        )
        for n, lines in enumerate(logs)
    )
    rules = tuple(book.rules[hit.rule] for log in scanned for hit in log.hits)
    snapshot = Snapshot(
        NOW, "", Mode.ARCHIVE, described, progress or Progress(), logs=scanned, rules=rules
    )
    return diagnose(snapshot).findings
