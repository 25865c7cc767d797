"""Replaces the known names in text, and the domains, accounts and users that patterns find."""

import re
from collections.abc import Iterable

from bootmedic.core.redaction.aliases import domains, places
from bootmedic.core.redaction.aliases.alias_map import AliasMap
from bootmedic.core.redaction.aliases.catalogue import DOMAIN, Catalogue
from bootmedic.core.redaction.aliases.scanning import Rewriter, Shape
from bootmedic.core.redaction.aliases.spelling import ASSIGNED, END, FLAGS, START, any_spelling
from bootmedic.core.redaction.aliases.vocabulary import is_common, is_stock

_PROXY = rf"https?_?proxy{ASSIGNED}https?://(?:[^\s@/]{{1,99}}@)?"
_ROLE = re.compile(rf"\b{places.ROLE}(?:[-_]?[0-9]+)?\b")
_SAYS_WHAT = {
    "cluster": (f"cluster[_ -]?name{ASSIGNED}",),
    "user": (f"user(?:name)?{ASSIGNED}", "(?:publickey|password) for ", "for user "),
}


class NameAliaser:
    """Builds the patterns that find names, and `rewrite`, which replaces them."""

    def __init__(
        self, catalogue: Catalogue, alias_map: AliasMap, addresses: Iterable[Shape]
    ) -> None:
        self._catalogue, self._alias_map = catalogue, alias_map
        self._spellings = {v: re.compile(any_spelling([v]), FLAGS) for v in catalogue.kinds}
        known = any_spelling(catalogue.kinds)
        self.triggers = [known, rf"\.{domains.ENDING}\b"]
        literals: list[Shape] = [
            (f"{START}{known}{END}", self._known),
            (any_spelling(catalogue.fragments), self._known),
            (rf"(?-i:\\(?=[nrtbf])){known}{END}", self._after_backslash),
        ]
        accounts = [
            self._placed("account", *place) for place in (*places.ACCOUNTS, *places.LIKELY_ACCOUNTS)
        ]
        placed = [self._placed("user", *place) for place in places.USERS]
        placed.append(self._placed("host", _PROXY, "[a-z][a-z0-9-]*", ":[0-9]"))
        for value, kind in catalogue.common.items():
            spelt = any_spelling([value])
            placed += [self._placed(kind, lead, spelt, "") for lead in _SAYS_WHAT[kind]]
            if kind == "user":
                placed.append(self._placed(kind, "", spelt, "@"))
        self._within_name = Rewriter([*addresses, *literals, *accounts])
        mailbox = r"(?:[a-z0-9][\w.+-]{0,63}+@)?"
        dotted = (f"{START}{mailbox}{domains.DOMAIN}", self._dotted)
        self.rewrite = Rewriter([dotted, *addresses, *literals, *accounts, *placed])
        for value in sorted(catalogue.kinds):
            self.alias(value)

    def alias(self, value: str) -> str:
        """Return the alias of a value in the catalogue."""
        kind = self._catalogue.kinds.get(value) or self._catalogue.common[value]
        if kind == "host":
            return self._host(value)
        return self._domain(value) if kind == DOMAIN else self._alias_map.name(value, kind)

    def value_of(self, spelt: str) -> str:
        if spelt.lower() in self._spellings:
            return spelt.lower()
        return next(value for value, pattern in self._spellings.items() if pattern.fullmatch(spelt))

    def _host(self, label: str) -> str:
        """Return a host's alias, keeping the role in its name, which a diagnosis relies on."""
        role = _ROLE.search(label)
        return self._alias_map.name(label, "host", f"-{role[0]}".replace("_", "-") if role else "")

    def _known(self, match: re.Match[str]) -> str:
        return self.alias(self.value_of(match[0]))

    def _after_backslash(self, match: re.Match[str]) -> str:
        r"""Replace the name in `\tom` but keep `\t`, which may be a tab, so JSON stays valid."""
        return match[0][:2] + self.alias(self.value_of(match[0][1:]))

    def _placed(self, kind: str, before: str, value: str, after: str) -> Shape:
        """Build the shape for a value that is recognised by the text around it."""
        self.triggers.append(before + value + after)
        lead = re.compile(before, FLAGS)

        def replace(match: re.Match[str]) -> str:
            found = lead.match(match[0])
            kept = found[0] if found else ""
            return self._within_name(kept) + self._unlisted(match[0][len(kept) :], kind)

        return f"{before or START}{value}{END}(?={after})", replace

    def _unlisted(self, text: str, kind: str) -> str:
        if text.lower() in self._catalogue.common and kind in ("cluster", "user"):
            return self.alias(text.lower())
        if (rewritten := self._within_name(text)) != text:
            return rewritten
        telling = text[0].isdigit() or not (is_stock(text) or text in places.CLOUDS_LABELS)
        return self._alias_map.name(text, kind) if telling and not is_common(text) else text

    def _dotted(self, match: re.Match[str]) -> str:
        user, at, name = match[0].rpartition("@")
        ours = not self._catalogue.kinds.keys().isdisjoint(domains.suffixes(name.lower())[:-1])
        if ours or not domains.is_public(name.lower()):
            return (user and self._unlisted(user, "user")) + at + self._domain(name.lower())
        return self._within_name(match[0])

    def _domain(self, name: str) -> str:
        """Replace a name label by label, so that it stays under the alias of its domain."""
        own = self._catalogue.domain
        if "." in own and f".{name}".endswith(f".{own}"):
            label, _, base = own.partition(".")
            tail, alias = own, f"{self._alias_map.name(label, 'cluster')}.{self._base(base)}"
        else:
            tail = domains.registered(name)
            alias = self._alias_map.name(tail, DOMAIN, ".example")
        if head := name.removesuffix(tail).removesuffix("."):
            alias = f"{self._labels(head)}.{alias}"
        return self._alias_map.note(name, alias)

    def _base(self, base: str) -> str:
        if "." in base and not domains.is_public(base):
            return self._domain(base)
        return ".".join(self._within_name(label) for label in base.split("."))

    def _labels(self, head: str) -> str:
        real = head.split(".")
        return ".".join(
            self._host(label) if label in real and _is_telling(label) else label
            for label in self._within_name(head).split(".")
        )


def _is_telling(label: str) -> bool:
    return not all(is_stock(part) or is_common(part) for part in label.split("-"))
