"""Reads a bundle's files as their receiver will, who has nothing else of the sender's."""

from dataclasses import replace

from bootmedic.core.case.analysis import snapshot_of
from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.signatures.rulebook import load_rulebook
from bootmedic.core.sources.locate import locate_bundle
from bootmedic.core.sources.tree import FileTree


def as_received(sender: Case, bundle: FileTree, label: str, cancel: CancelToken) -> Snapshot:
    """Scan each log once, with the sender's rules. Nothing is dialled or written."""
    rules, location = sender.context().rules_folder, locate_bundle(bundle, label, cancel)
    seen = snapshot_of(location, rules, sender.environment.now, cancel)
    of_the_rules = load_rulebook(rules).warnings
    return replace(seen, warnings=tuple(w for w in seen.warnings if w not in of_the_rules))
