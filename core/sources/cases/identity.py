"""Compares the names and ids by which pieces of evidence identify their cluster."""

import re
from dataclasses import dataclass
from itertools import accumulate, product

_CUT_NAME = 20  # an infra id keeps 21 characters of the name, less a closing hyphen


@dataclass(frozen=True, slots=True)
class Identity:
    """The names and ids of a cluster, as far as they are known. An empty field is unknown."""

    infra_id: str = ""
    cluster_id: str = ""
    domain: str = ""  # the cluster's name, then its base domain
    name: str = ""
    traces: frozenset[str] = frozenset()  # such as host names: they can match, but never differ

    def __or__(self, other: "Identity") -> "Identity":
        """Return this identity with its empty fields filled from the other."""
        return Identity(
            self.infra_id or other.infra_id,
            self.cluster_id or other.cluster_id,
            self.domain or other.domain,
            self.name or other.name,
            self.traces | other.traces,
        )

    @property
    def title(self) -> str:
        """Return the best name for the cluster, or "" if it has none."""
        return self.infra_id or self.domain or self.name or self.cluster_id

    def differs(self, other: "Identity") -> bool:
        """Return whether these are different clusters. Ids outrank names, which may be reused."""
        if ids := self._equal_ids(other):
            return not all(ids)
        if self.domain and other.domain:
            return self.domain != other.domain
        if self.name and other.name:
            return self.name != other.name
        names = list(product(self._names(), other._names()))
        return bool(names) and not any(_stands_for(a, b) or _stands_for(b, a) for a, b in names)

    def matches(self, other: "Identity") -> bool:
        """Return whether the two share an id, a domain or a trace, and do not differ."""
        same_domain = bool(self.domain) and self.domain == other.domain
        shared = self._equal_ids(other) or same_domain or self.traces & other.traces
        return bool(shared) and not self.differs(other)

    def _equal_ids(self, other: "Identity") -> list[bool]:
        ids = ((self.infra_id, other.infra_id), (self.cluster_id, other.cluster_id))
        # A host of a cluster whose own name looks like an infra id gives only the id's start.
        return [a == b or a == stem(b) or b == stem(a) for a, b in ids if a and b]

    def _names(self) -> list[str]:
        """List the names that the cluster may have. A name can contain dots."""
        starts = accumulate(self.domain.split("."), lambda start, label: f"{start}.{label}")
        return [slug(n) for n in (*starts, self.name, self.infra_id, stem(self.infra_id)) if n]


def _stands_for(short: str, name: str) -> bool:
    return name == short or (len(short) >= _CUT_NAME and name.startswith(short))


def stem(infra_id: str) -> str:
    """Return an infra id without the five random characters that the installer added."""
    return infra_id.rpartition("-")[0]


def slug(name: str) -> str:
    """Spell a name as it appears in an infra id."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())
