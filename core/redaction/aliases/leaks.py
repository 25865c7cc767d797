"""Searches the result for the known values, independently of the code that replaces them."""

import re
from collections.abc import Iterable, Iterator
from ipaddress import ip_address

from bootmedic.core.redaction.aliases.alias_map import AliasMap
from bootmedic.core.redaction.aliases.catalogue import Catalogue
from bootmedic.core.redaction.aliases.places import HOME, USER
from bootmedic.core.redaction.aliases.scanning import Finder
from bootmedic.core.redaction.aliases.spelling import (
    AFTER_ESCAPE,
    END,
    ESCAPE,
    FLAGS,
    START,
    any_spelling,
    either,
)
from bootmedic.core.redaction.aliases.vocabulary import is_common

_ADDRESS = "address"
_LABELS = {
    "cluster": "cluster name",
    "infra": "infra ID",
    "user": "user name",
    "host": "host name",
    "word": "your own word",
}


class LeakScanner:
    """Reports the kinds of known real value that remain in a text."""

    def __init__(self, catalogue: Catalogue, addresses: Iterable[str], alias_map: AliasMap) -> None:
        self._alias_map = alias_map
        self._addresses = {form: real for real in addresses for form in _forms(real)}
        # A common word also occurs in bootmedic's own text, such as the names of fields.
        telling = {value: kind for value, kind in catalogue.kinds.items() if not is_common(value)}
        self._kinds = sorted(set(telling.values()))
        groups = []
        for kind in self._kinds:
            values = {value for value in telling if telling[value] == kind}
            inside = any_spelling(values & catalogue.fragments)
            groups.append(f"({START}{any_spelling(values)}{END}|{inside})")
        common = catalogue.common.items()
        users = (value for value, kind in common if kind == "user" and re.fullmatch(USER, value))
        at_home = HOME + any_spelling(users)
        self._kinds.append("user")
        groups.append(rf"({at_home}(?![\w.-]))")
        spelt = either(map(re.escape, sorted(self._addresses)))
        ipv4 = rf"(?:(?<![0-9])|{AFTER_ESCAPE})(?=[0-9]+\.|[0-9]{{1,3}}-){spelt}(?![0-9])"
        groups.append(f"({ipv4}|{START}{spelt}{END}(?![:-]))")
        self._pattern = re.compile("|".join([*groups, ESCAPE]), FLAGS)
        self._finder = Finder([any_spelling(telling), at_home, spelt])

    def kinds_in(self, block: bytes) -> Iterator[str]:
        for stretch in dict.fromkeys(block[start:end] for start, end in self._finder.spans(block)):
            for match in self._pattern.finditer(stretch.decode("latin-1")):
                if match.lastindex is None:
                    continue
                if match.lastindex <= len(self._kinds):
                    kind = self._kinds[match.lastindex - 1]
                    yield _LABELS.get(kind, kind)
                elif not self._alias_map.issued(self._addresses[match[0].lower()]):
                    yield _ADDRESS


def _forms(address: str) -> set[str]:
    ip = ip_address(address)
    return {address, ip.exploded, ip.reverse_pointer, re.sub("[.:]", "-", address)}
