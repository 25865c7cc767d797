"""Identifies each piece of evidence and its cluster, while the files are being read anyway."""

import hashlib
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.sources import names
from bootmedic.core.sources.cases import clues
from bootmedic.core.sources.cases.identity import Identity
from bootmedic.core.sources.cases.leftovers import Clue, mixture
from bootmedic.core.sources.cases.piece import Kind, Piece, bundle_of, part_of
from bootmedic.core.sources.cases.sample import Sample
from bootmedic.core.sources.logs import content, layout, naming
from bootmedic.core.sources.logs.content import Content
from bootmedic.core.sources.logs.members import Member, PastLimit, UnpackLimits
from bootmedic.core.sources.logs.opening import unpacked
from bootmedic.core.sources.scope import folders_above
from bootmedic.core.sources.tree import FileTree

QUICK_SCAN_BYTES = 8 << 20  # of a tar whose logs will not be read

_LONG_SAMPLE = 16 << 20
_MOST_SAMPLES = 40  # of one bundle's journals, and as many of its other logs
_MOST_CLUES, _CLUE_SAMPLE = 500, 1 << 16  # logs of one bundle, and bytes of each
_MANIFEST = f"{names.RECORDING}/manifest.json"
_SNAPSHOT = f"{names.RECORDING}/snapshot.json"
_RENDERED = "rendered-assets/openshift/manifests"
# A search for logs passes these by, since they lie in folders that hold none.
_EXCLUDED_DOCUMENTS = (
    _MANIFEST,
    _SNAPSHOT,
    f"{_RENDERED}/cluster-infrastructure-02-config.yml",
    f"{_RENDERED}/cvo-overrides.yaml",
    "etc/assisted/manifests/cluster-deployment.yaml",
)
_OBJECTS = re.compile(
    r"(resources|cluster-scoped-resources/config\.openshift\.io)/"
    r"(infrastructures?|clusterversions?)(/[^/]+)?\.(json|yaml)"
)
_JOURNAL = re.compile(r"journal|host_service_logs/|_logs_")
_STAMPED = re.compile(r"\d{8}")
_COLLECTION = re.compile(r"(bundle|gather)s", re.IGNORECASE)
_LOGS = (Content.JOURNAL, Content.JOURNAL_EXPORT, Content.JOURNAL_JSON, Content.LOG)


class EvidenceIndex:
    """Samples the files that it is shown, and groups them into pieces of evidence.

    With `quick` it skips most of a large tar. If `is_complete` is then False, the result must not
    decide which logs are read.
    """

    def __init__(self, cancel: CancelToken, *, quick: bool = False) -> None:
        self.is_complete = True
        self._cancel = cancel
        self._quick = quick
        self._kinds: dict[str, Kind] = {}
        self._stated: defaultdict[str, Identity] = defaultdict(Identity)  # by documents
        self._logged: defaultdict[str, Identity] = defaultdict(Identity)
        self._aliased: dict[str, Identity] = {}
        self._samples: Counter[tuple[str, bool]] = Counter()
        self._clues: defaultdict[str, list[Clue]] = defaultdict(list)
        self._times: defaultdict[str, dict[str, float]] = defaultdict(dict)  # of a bundle's logs
        self._manifests: dict[str, str] = {}

    def note(self, file: Member) -> Member:
        """Sample a file, and return it still readable, unless it is an archive."""
        self._cancel.check()
        if file.is_folder or file.unread:
            return file
        if naming.is_archive(file.path):
            self._note_archive(file)
            return file
        sample = Sample(file)
        if bundle := bundle_of(file.path):
            top, kind, name = bundle
            if kind is Kind.OWN_BUNDLE or top not in self._kinds:
                self._kinds[top] = kind
            self._note_in_bundle(top, name, sample)
            self._note_clue(file, top, kind, name, sample)
        else:
            self._note_loose(file.path, sample)
        return sample.whole()

    def note_excluded(self, tree: FileTree) -> None:
        """Sample the bundles' identifying documents, which the search for logs skips."""
        tops = {path for path, kind in self._kinds.items() if kind.is_bundle}
        for path in self._kinds:  # a bundle of ours may hold no host's logs
            tops.update(folders_above(path)[:6])
        for top in sorted(tops):
            for name in _EXCLUDED_DOCUMENTS:
                path = posixpath.join(top, name)
                with suppress(OSError), tree.open(path):
                    self.note(Member(path, 0, 0, partial(tree.open, path)))

    def pieces(self, installs: Sequence[str] = ()) -> list[Piece]:
        """Return the pieces by path. `installs` are the known install directories."""
        kinds = self._kinds | dict.fromkeys(installs, Kind.INSTALL)
        found: dict[str, Identity] = {}
        for path in sorted(kinds):
            identity = self._stated[path] | self._logged[path] | _copies(path, kinds[path])
            whole = _whole_of(path, kinds)
            if whole is None:
                found[path] = identity
            elif kinds[path] is not Kind.LOG:
                found[whole] |= identity
        return [
            piece
            for path, identity in found.items()
            for piece in self._unmixed(Piece(path, kinds[path], self._aliased.get(path, identity)))
        ]

    def _unmixed(self, piece: Piece) -> list[Piece]:
        """Return the piece, and what is left in its folder of other clusters' bundles."""
        top, told = piece.path, self._clues[piece.path]
        if not (mixed := mixture(told, self._times[top])):
            return [piece]
        if piece.kind is Kind.MUST_GATHER:
            parts = {part_of(path): identity for path, identity in mixed.others.items()}
            for clue in told:
                if clue.path not in mixed.others:
                    parts.pop(part_of(clue.path), None)
            others = [Piece(path, piece.kind, identity) for path, identity in parts.items()]
        else:
            inside = f"{top}/"
            listed = self._manifests.get(top, "")  # a bundle of ours vouches for these
            others = [
                Piece(path, Kind.LOG, identity)
                for path, identity in sorted(mixed.others.items())
                if path in self._times[top] and json.dumps(path.removeprefix(inside)) not in listed
            ]
        if others and piece.kind is not Kind.OWN_BUNDLE:
            piece = replace(piece, identity=mixed.own | _copies(top, piece.kind))
        return [piece, *others]

    def _note_clue(self, file: Member, top: str, kind: Kind, name: str, sample: Sample) -> None:
        """Note what one file says, by itself: two bundles may have been unpacked in one place."""
        is_log = kind is Kind.LOG_BUNDLE and layout.place(file.path) is not None
        is_object = bool(_OBJECTS.fullmatch(name))
        if is_log or is_object:
            self._times[top][file.path] = file.modified
        if name == _SNAPSHOT:
            clue = Clue(file.path, clues.in_snapshot(sample.text()), stated=True)
        elif is_object or (name.startswith(_RENDERED) and name in _EXCLUDED_DOCUMENTS):
            clue = Clue(file.path, clues.in_document(sample.text()), stated=True)
        elif is_log and naming.is_log(name) and len(self._times[top]) <= _MOST_CLUES:
            found = clues.in_bundled_log(name, sample.text(_CLUE_SAMPLE))
            clue = Clue(file.path, found, journal="journals/" in name)
        else:
            return
        if clue.identity.title:
            self._clues[top].append(clue)

    def _note_in_bundle(self, top: str, name: str, sample: Sample) -> None:
        if name == _MANIFEST:
            self._manifests[top] = manifest = sample.text(_LONG_SAMPLE)
            if '"obfuscated": true' in manifest:
                # Every customer's cluster gets the same aliases, so only a copy is the same.
                digest = hashlib.sha256(manifest.encode(errors="replace")).hexdigest()[:6]
                self._aliased[top] = Identity(f"obfuscated-{digest}", domain="obfuscated")
        elif name == _SNAPSHOT:
            self._stated[top] = clues.in_snapshot(sample.text()) | self._stated[top]
        elif name in _EXCLUDED_DOCUMENTS or _OBJECTS.fullmatch(name):
            self._stated[top] |= clues.in_document(sample.text())
        elif not (self._stated[top].infra_id or self._logged[top].domain):
            journal = bool(_JOURNAL.search(name))
            if self._samples[top, journal] < _MOST_SAMPLES and (journal or naming.is_log(name)):
                self._samples[top, journal] += 1
                found = clues.in_log(sample.text())
                # A pod's log may tell of machines that are not this cluster's.
                self._logged[top] |= found if journal else Identity(domain=found.domain)

    def _note_loose(self, path: str, sample: Sample) -> None:
        folder, name = posixpath.split(path)
        if name == names.METADATA:
            if (found := clues.in_document(sample.text())).infra_id:
                self._kinds[folder] = Kind.INSTALL
                self._stated[folder] = found | self._stated[folder]
        elif name == names.INSTALL_CONFIG:
            self._logged[folder] |= clues.in_install_config(sample.text())
        elif f"/{path}".endswith(f"/{names.KUBECONFIG}"):
            self._logged[posixpath.dirname(folder)] |= clues.in_document(sample.text())
        elif layout.place(path):
            what = content.examine(sample.head(content.HEAD))
            if what is Content.INSTALLER or name == names.LOG:
                self._kinds[path] = Kind.INSTALLERS_LOG
                self._logged[path] = clues.in_installers_log(sample.text(_LONG_SAMPLE))
            elif what in _LOGS or (what is Content.TEXT and naming.is_log(name)):
                self._kinds[path] = Kind.LOG
                self._logged[path] = clues.in_log(sample.text())

    def _note_archive(self, archive: Member) -> None:
        """Sample an archive's members. A quick scan stops early, once any bundle is named."""
        name, passed = posixpath.basename(archive.path), 0
        known = len(self._kinds)
        with suppress(PastLimit):  # reading its logs will say so
            limits = UnpackLimits(archive.path, archive.size, self._cancel)
            for member in unpacked(archive, limits, 0, lambda *_: None):
                self.note(member)
                passed += 0 if member.zipped else member.size
                if self._quick and passed > QUICK_SCAN_BYTES and not _COLLECTION.search(name):
                    met = list(self._kinds)[known:]
                    named = any((self._stated[top] | self._logged[top]).title for top in met)
                    if named or not (met or naming.is_bundle(name)):
                        self.is_complete = False
                        break


def _whole_of(path: str, kinds: dict[str, Kind]) -> str | None:
    """Return the path of the piece that this one is part of, if any."""
    above = [folder for folder in folders_above(path) if folder in kinds]
    if ours := [folder for folder in above if kinds[folder] is Kind.OWN_BUNDLE]:
        # Other files may have been put beside it, if it was unpacked without its top folder.
        first = path.removeprefix(ours[-1]).lstrip("/").partition("/")[0]
        if not (naming.is_archive(first) or naming.is_bundle(first)):
            return ours[-1]
    if above and kinds[path] is Kind.LOG and kinds[above[0]] is not Kind.INSTALL:
        return above[0]
    folder, name = posixpath.split(path)
    return folder if name == names.LOG and kinds.get(folder) is Kind.INSTALL else None


def _copies(path: str, kind: Kind) -> Identity:
    """Return the traces by which a packed and an unpacked copy of a bundle match."""
    if not kind.is_bundle:
        return Identity()
    parts = [naming.stem(part) if naming.is_archive(part) else part for part in path.split("/")]
    stamped = [part for part in parts[-1:] if naming.is_bundle(part) and _STAMPED.search(part)]
    return Identity(traces=frozenset(["/" + "/".join(dict.fromkeys(parts)), *stamped]))
