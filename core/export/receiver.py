"""Opens a bundle's files as their receiver will, who has nothing else of the sender's."""

import tempfile
import uuid
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bootmedic.core.case.case import Case
from bootmedic.core.case.network import Network
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.keys.search import KeySources
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.sources.locate import locate_bundle
from bootmedic.core.sources.tree import FileTree
from bootmedic.core.storage.store import Store


def as_received(sender: Case, bundle: FileTree, label: str, cancel: CancelToken) -> Snapshot:
    """Scans each log once, with the sender's rules. Nothing is dialled or written."""
    nowhere = Path(tempfile.gettempdir(), uuid.uuid4().hex)
    stranger = replace(
        sender.environment,
        key_sources=KeySources(nowhere, tuple),
        home=nowhere,
        system_ssh_config=None,
        store=Store(nowhere),
    )
    rules = sender.options.rules or sender.environment.store.rules_folder
    options = Options(offline=True, rules=rules)
    location = locate_bundle(bundle, label, cancel)
    network = Network(stranger, options.timeout, None)
    with closing(Case(location, options, stranger, network, cancel)) as case:
        case.check(cancel)
        seen, of_the_rules = case.snapshot(), case.logs.load_rules().warnings
    return replace(seen, warnings=tuple(w for w in seen.warnings if w not in of_the_rules))
