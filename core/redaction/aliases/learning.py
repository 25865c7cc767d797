"""Finds the names that identify a cluster in the evidence itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bootmedic.core.redaction.aliases import domains, places
from bootmedic.core.redaction.aliases.encodings import Encodings
from bootmedic.core.redaction.aliases.identifiers import Identifiers
from bootmedic.core.redaction.aliases.scanning import Finder
from bootmedic.core.redaction.aliases.spelling import ASSIGNED, END, ESCAPE, FLAGS, START
from bootmedic.core.redaction.aliases.vocabulary import is_common, is_stock

_LABEL = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_DOMAIN = rf"(?:{_LABEL}\.)+[a-z]{{2,}}"
_INFRA_ID = f"{_LABEL}-[a-z0-9]{{5}}"
_ROUTES = r"(?:console-openshift-console|oauth-openshift|ingress-canary|\*)\.apps\."
_PLACES = {
    "domain": (
        (rf"(?:api-int\.|{_ROUTES})", _DOMAIN, ""),
        (r"api\.", _DOMAIN, "(?::|%3a)6443"),
    ),
    "base": ((f"base_?domain{ASSIGNED}", _DOMAIN, ""),),
    "infra": (
        (rf"(?:infra_?id|infrastructurename|api-cluster){ASSIGNED}", _INFRA_ID, ""),
        (r"kubernetes\.io/cluster/", _INFRA_ID, ""),
    ),
    "machine": (("", _INFRA_ID, f"-{places.ROLE}"),),
    "host": (
        (
            rf"(?:system:node:|api/v1/nodes/|kubernetes\.io/hostname{ASSIGNED})",
            rf"[a-z][a-z0-9]*(?:[0-9]|[.-]{_LABEL})(?:\.{_LABEL})*",
            "",
        ),
    ),
    "cut": ((f"hostname{ASSIGNED}", "[a-z0-9.-]{61,62}[a-z0-9]", ""),),  # a pod's, at 63 letters
    "user": places.USERS,
    "account": places.ACCOUNTS,
}
_JOURNAL_HOST = re.compile(
    rb"^(?:\w{3} [ \d]\d |\d{4}-\d\d-\d\dT)\d\d:\S+( [\w.-]+ )[\w.@-]+\[\d+\]: ", re.MULTILINE
)
_NAMED_BY_ROLE = re.compile(rf"[^.]*{places.ROLE}[^.]*\.((?:[^.]+\.){{2,}}[^.]+)")
# A static pod is named after its node.
_POD = re.compile(
    r"^(?:.*-)?(?:kube-apiserver|controller-manager|scheduler|etcd|guard|installer-\d+|pruner-\d+"
    r"|retry-\d+|coredns|keepalived|haproxy|publisher|proxy-crio)-"
)
_RANDOM = re.compile(r"[b-df-hj-np-tv-xz]+|.*\d.*")  # the installer draws no vowels
_HOSTS_IN_A_BLOCK = 8
_SHORTEST_STUMP = 4
_MOST_CLUSTERS, _MOST_OF_A_KIND = 20, 300


def learned(known: Identifiers, blocks: Iterable[bytes]) -> Identifiers:
    """Add the identifiers found in the text to those known. Each block holds whole lines."""
    seen = _occurrences(blocks)

    def most_seen(kind: str) -> list[str]:
        return [value for value, _ in seen[kind].most_common(_MOST_OF_A_KIND)]

    hosts = most_seen("host")
    parents = (found[1] for host in hosts if (found := _NAMED_BY_ROLE.fullmatch(host)))
    private = (name for name in parents if not domains.is_public(name))
    own = _unrelated([known.domain.lower(), *most_seen("domain"), *private])
    names = [name for name in (known.cluster, *(d.partition(".")[0] for d in own)) if name]
    stated = [name for name in (known.infra_id, *most_seen("infra")) if name]
    infra_ids = list(dict.fromkeys([*stated, *_infra_ids(seen["machine"], stated, names)]))
    del infra_ids[_MOST_CLUSTERS:]
    names += (each.rpartition("-")[0] for each in infra_ids if "-" in each)
    generated = tuple(f"{each}-" for each in infra_ids)
    labels = [label for name in own for label in name.split(".")]
    ends = (name.rpartition(".")[2] for name in most_seen("cut"))
    stumps = (end for end in ends if _is_stump(end, labels))
    return replace(
        known,
        cluster=next(iter(names), ""),
        domain=next(iter(own), ""),
        infra_id=next(iter(infra_ids), ""),
        other_clusters=(*known.other_clusters, *names[1:]),
        other_infra_ids=(*known.other_infra_ids, *infra_ids[1:]),
        domains=(*known.domains, *own[1:], *most_seen("base")),
        hosts=tuple(h for h in (*known.hosts, *hosts) if "." in h or not h.startswith(generated)),
        others=(*known.others, *stumps),
        users=(*known.users, *most_seen("user")),
        accounts=(*known.accounts, *(a for a in most_seen("account") if a.strip("0-"))),
    )


def _occurrences(blocks: Iterable[bytes]) -> defaultdict[str, Counter[str]]:
    finder = Finder("".join(place) for own in _PLACES.values() for place in own)
    patterns = [
        (kind, re.compile(f"{before or START}({value}){END}(?={after})|{ESCAPE}", FLAGS))
        for kind, own in _PLACES.items()
        for before, value, after in own
    ]
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    encodings = Encodings()
    for block in blocks:
        for layer in encodings.layers(block):
            hosts, text = _without_host_column(layer)
            seen["host"].update(hosts)
            stretches = Counter(text[start:end] for start, end in finder.spans(text))
            for stretch, count in stretches.items():
                for kind, pattern in patterns:
                    for value in filter(None, pattern.findall(stretch.decode("latin-1"))):
                        seen[kind][value.lower()] += count
    return seen


def _without_host_column(block: bytes) -> tuple[list[str], bytes]:
    """Return a journal's hosts, and its text with each only once, which saves many matches."""
    hosts: list[str] = []
    while len(hosts) < _HOSTS_IN_A_BLOCK and (line := _JOURNAL_HOST.search(block)):
        hosts.append(line[1].decode().strip().lower())
        block = block.replace(line[1], b" ") + b"\n" + line[1]
    return hosts, block


def _is_stump(end: str, labels: list[str]) -> bool:
    long = len(end) >= _SHORTEST_STUMP
    return long and any(label.startswith(end) and not is_stock(label) for label in labels)


def _unrelated(found: Iterable[str]) -> list[str]:
    """Drop the names that are a likelier one cut short, or extended by a DNS search list."""
    kept: list[str] = []
    for name in filter(None, found):
        if not any(name.startswith(other) or other.startswith(name) for other in kept):
            kept.append(name)
    return kept[:_MOST_CLUSTERS]


def _infra_ids(machines: Counter[str], stated: list[str], names: list[str]) -> Iterator[str]:
    """Yield the infra ids in machines' names, which may have a pod's name before them."""
    done = {each.rpartition("-")[2] for each in stated}
    for machine, _ in machines.most_common():
        stem, _, tail = machine.rpartition("-")
        if tail in done or not _RANDOM.fullmatch(tail) or is_common(tail) or is_stock(tail):
            continue
        done.add(tail)
        named = (name for name in names if f"-{stem}".endswith(f"-{name}"))
        yield f"{next(named, None) or _POD.sub('', stem)}-{tail}"
