"""Decides where each known name is replaced: as a word, inside words, or only in context."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from bootmedic.core.redaction.aliases import domains
from bootmedic.core.redaction.aliases.identifiers import Identifiers
from bootmedic.core.redaction.aliases.vocabulary import (
    STRUCTURE,
    is_common,
    is_part_of_common,
    is_stock,
)

DOMAIN = "domain"
_SHORTEST_FRAGMENT = 4
_SHORTEST_PART = 5
_SHORTEST_INFRA_ID = 7
_LONGEST_VALUE = 300


class Catalogue:
    """The values that get aliases, in lower case, sorted by where they are replaced."""

    def __init__(self, identifiers: Identifiers) -> None:
        self.kinds: dict[str, str] = {}  # what is replaced wherever it is a whole word
        self.fragments: set[str] = set()  # those of them that are also replaced inside words
        self.common: dict[str, str] = {}  # what is replaced only where the text says what it is
        self.refused: list[str] = []
        self.cluster = identifiers.cluster.lower()
        self.domain = identifiers.domain.lower()
        self._add("cluster", [self.cluster, *identifiers.other_clusters])
        infra_ids = (identifiers.infra_id, *identifiers.other_infra_ids)
        # Azure allows no dash in the names of galleries and storage accounts.
        self._add(
            "infra", (each.replace("-", mark) for each in infra_ids for mark in ("-", "_", ""))
        )
        self._add("user", (user for user in identifiers.users if not is_stock(user)))
        self._add("account", identifiers.accounts)
        self._add("folder", identifiers.paths)
        folders = (PureWindowsPath(path).name for path in identifiers.paths)  # either slash
        self._add("folder", (folder for folder in folders if not is_stock(folder)))
        self._add_words(identifiers.words)
        self._add_dotted(identifiers)
        self._add("name", identifiers.others)
        # They name other things too, and are what is left of a name that a log broke in two.
        own = (self.cluster, *identifiers.other_clusters, *infra_ids)
        parts = (part for name in own for part in name.split("-") if len(part) >= _SHORTEST_PART)
        self._add("name", (part for part in parts if not is_stock(part)))
        self.fragments |= {
            value
            for value, kind in self.kinds.items()
            if kind == "infra" and len(value) >= _SHORTEST_INFRA_ID and _may_be_fragment(value)
        }
        addresses = (address for address in identifiers.addresses if address and "/" not in address)
        self.reals = {*self.kinds, *self.common, *addresses}

    def _add(self, kind: str, values: Iterable[str]) -> None:
        for value in _usable(values):
            if not is_common(value):
                self.kinds.setdefault(value, kind)
            elif kind in ("cluster", "user"):
                self.common.setdefault(value, kind)

    def _add_words(self, words: Iterable[str]) -> None:
        for word in _usable(words):
            if word in STRUCTURE:
                self.refused.append(word)
                continue
            self.kinds.setdefault(word, "word")
            if _may_be_fragment(word):
                self.fragments.add(word)

    def _add_dotted(self, identifiers: Identifiers) -> None:
        base = self.domain.partition(".")[2]
        if base:
            self.kinds[self.domain] = DOMAIN
        self._add("name", (label for label in domains.own_labels(base) if not is_stock(label)))
        hosts = list(_usable(identifiers.hosts))
        for name in _usable((base, *hosts, *identifiers.domains)):
            if domains.is_public(name) or name.endswith(".localdomain") or "." not in name:
                continue
            owned = domains.registered(name)
            if name != self.domain and not name.endswith(f".{self.domain}"):
                self.kinds[name] = self.kinds[owned] = DOMAIN
                self._add("name", [owned.partition(".")[0]])
        self._add("name", (name for name in (base, *identifiers.domains) if "." not in name))
        names = [value for value, kind in self.kinds.items() if kind in ("cluster", "infra")]
        for host in hosts:
            label = host.partition(".")[0]
            rest = re.sub("|".join(map(re.escape, names)), "", label)
            everybodys = domains.is_public(host) and not host.endswith((".internal", ".local"))
            if not (is_stock(rest) or everybodys):
                self._add("host", [label])


def _usable(values: Iterable[str]) -> Iterator[str]:
    """Split values at control characters and quotes, so that aliases keep lines and JSON whole."""
    for value in values:
        for piece in re.split(r'["\x00-\x1f]', value.lower()):
            if trimmed := re.search(r"[^\W_](?:.*[^\W_])?", piece[:_LONGEST_VALUE]):
                yield trimmed[0]


def _may_be_fragment(word: str) -> bool:
    if not word.isascii():
        return True  # many scripts put no spaces between words
    in_digests = re.fullmatch("[0-9a-f]+", word)
    return len(word) >= _SHORTEST_FRAGMENT and not in_digests and not is_part_of_common(word)
