"""Finds what is left of another cluster's bundle, after this one was unpacked over it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from bootmedic.core.sources.cases.identity import Identity, stem

_ONE_GATHER_SECONDS = 600
# Every gather writes these, so they are the last one's.
_ALWAYS_WRITTEN = re.compile(r"(?:^|/)(?:(bootmedic-case/snapshot\.json$)|bootstrap/journals/)")
_ONE_SOURCE = re.compile(r"(?:.*/)?(?:(?:control-plane|workers)/[^/]+|resources)/")


@dataclass(frozen=True, slots=True)
class Clue:
    """What one file of a bundle says of its cluster."""

    path: str
    identity: Identity
    stated: bool = False  # by a document, and not merely mentioned in a log
    journal: bool = False  # a host's own word, where a pod's log may tell of other clusters


@dataclass(frozen=True, slots=True)
class Mixture:
    """The cluster that a bundle's folder belongs to, and whose each of the other files is."""

    own: Identity
    others: Mapping[str, Identity]


def mixture(clues: Sequence[Clue], times: Mapping[str, float]) -> Mixture | None:
    """Return None unless the files prove two clusters. `times` has when each was modified."""
    if len(clues) < 2 or not times:
        return None
    gathered = times[min(times, key=_rank)]

    def distance(path: str) -> float:
        return abs(times.get(path, gathered) - gathered)

    own: list[Clue] = []
    foreign: list[Clue] = []
    distinct: dict[tuple[Identity, bool], Clue] = {}
    proven = False
    for clue in sorted(clues, key=lambda c: (_rank(c.path)[0], not c.stated, distance(c.path))):
        against = [other for other in distinct.values() if _conflict(clue, other)]
        if against:
            foreign.append(clue)
            apart = distance(clue.path) > _ONE_GATHER_SECONDS
            proven |= apart or any(_is_proof(clue, other) for other in against)
        else:
            own.append(clue)
            distinct.setdefault((clue.identity, clue.stated), clue)
    if not proven:
        return None
    others = {clue.path: clue.identity for clue in foreign}
    others |= _unnamed(own, foreign, times, gathered)
    # One identity for each cluster, or files that know different things would be several cases.
    theirs = _merged(foreign)
    return Mixture(
        _merged(own), {path: it if it.differs(theirs) else theirs for path, it in others.items()}
    )


def _rank(path: str) -> tuple[int, bool, str]:
    found = _ALWAYS_WRITTEN.search(path)
    return (0 if found[1] else 1) if found else 2, "bootkube" not in path, path


def _conflict(one: Clue, other: Clue) -> bool:
    a, b = one.identity, other.identity
    if one.stated and other.stated:
        return a.differs(b)
    # A name with another stem may be one that the user chose, and so no id at all.
    retried = stem(a.infra_id) == stem(b.infra_id) and a.infra_id != b.infra_id
    return _other_domain(a, b) or bool(retried and a.infra_id and b.infra_id)


def _is_proof(one: Clue, other: Clue) -> bool:
    """Return whether a conflict shows two clusters even if the files are of one time."""
    reliable = all(clue.stated or clue.journal for clue in (one, other))
    # Hosts may keep the names that they had in an earlier attempt.
    both_stated = one.stated and other.stated
    return reliable and (both_stated or _other_domain(one.identity, other.identity))


def _other_domain(a: Identity, b: Identity) -> bool:
    """A log may cut a name short, or add a search domain to it."""
    return not (a.domain.startswith(b.domain) or b.domain.startswith(a.domain))


def _unnamed(
    own: Sequence[Clue], foreign: Sequence[Clue], times: Mapping[str, float], gathered: float
) -> Iterator[tuple[str, Identity]]:
    """Yield the files that lie with the other cluster's, or were written when those were."""
    named = {clue.path for clue in foreign}
    ours = {_source(clue.path) for clue in own if not _nearer(clue.path, foreign, times, gathered)}
    theirs = {_source(clue.path): clue for clue in foreign}
    for path in times.keys() - named:
        source = _source(path)
        beside = theirs.get(source) if source and source not in ours else None
        if clue := beside or _nearer(path, foreign, times, gathered):
            yield path, clue.identity


def _nearer(
    path: str, foreign: Sequence[Clue], times: Mapping[str, float], gathered: float
) -> Clue | None:
    """Return a foreign file that is nearer to this one in time than the last gather is."""
    time = times.get(path, gathered)
    if (away := abs(time - gathered)) <= _ONE_GATHER_SECONDS:
        return None
    return next((c for c in foreign if abs(time - times.get(c.path, gathered)) < away), None)


def _source(path: str) -> str:
    """Return the folder of the node, or of the API's objects, that a file is in."""
    return found[0] if (found := _ONE_SOURCE.match(path)) else ""


def _merged(clues: Sequence[Clue]) -> Identity:
    return reduce(or_, (clue.identity for clue in sorted(clues, key=lambda c: not c.stated)))
