"""Finds a cluster's names in a file. The file may be cut short, so nothing is parsed."""

import re
from collections import Counter
from functools import partial

from bootmedic.core.sources.cases.identity import Identity, slug, stem

_DOMAIN = r"((?:[a-z0-9-]{1,63}\.){1,9}[a-z][a-z0-9-]{0,62})"
_API = re.compile(rf"api(?:-int)?\.{_DOMAIN}:(?:6443|22623)")
_INTERNAL_API = re.compile(rf"api-int\.{_DOMAIN}")
_AFTER_INFRA_ID = re.compile(r"-(?:bootstrap|master-\d)")
# The installer draws the last five characters from these, which few chosen names are made of.
_INFRA_ID = re.compile(r"(?<![a-z0-9-])[a-z0-9][a-z0-9-]{0,26}-[b-df-hj-np-tv-xz24-9]{5}$")
_LONGEST_INFRA_ID = 33
_MOST_MENTIONS = 200
_HOST = re.compile(
    r"^(?:_HOSTNAME=|(?:\w{3} +\d\d? |\w{3} [\d-]{10} |[\d-]{10}T)[\d:]{8}\S* (?:[A-Z]{3,4} )?)"
    r"([a-z][\w.-]+)",
    re.MULTILINE,
)
_COMMON_HOST = re.compile(
    r"(localhost|bootstrap|master|control-plane|worker|compute|node|sno|m|w)[-_]?\d*(\.local\w*)?"
)
_HOST_SAMPLE = 1 << 14
_NEW_ATTEMPT = ("Consuming Install Config", "Consuming Agent Config")


def in_document(text: str) -> Identity:
    """Identify the cluster in metadata.json, a manifest or an API object, as JSON or YAML."""
    name, base = _value("clusterName", text), _value("baseDomain", text)
    api = _API.search(text)
    return Identity(
        _value("infraID|infrastructureName", text),
        _value("clusterID", text),
        api[1] if api else f"{name}.{base}" if name and base else _value("clusterDomain", text),
        name,
    )


def in_install_config(text: str) -> Identity:
    metadata = re.search(r"^metadata:\s*\n((?: .*\n?){1,9})", text, re.MULTILINE)
    name, base = _value("name", metadata[1] if metadata else ""), _value("baseDomain", text)
    return Identity(domain=f"{name}.{base}" if name and base else "", name=name)


def in_snapshot(text: str) -> Identity:
    """Identify the cluster in a support bundle's snapshot, which begins with it."""
    cluster = text.partition('"cluster": {')[2].partition("\n }")[0]
    value = partial(_value, text=cluster)
    return Identity(value("infra_id"), value("uuid"), value("domain"), value("name"))


def in_installers_log(text: str) -> Identity:
    """Identify the cluster of the log's latest attempt. Earlier ones may be other clusters."""
    latest = text[max(0, *map(text.rfind, _NEW_ATTEMPT)) :]
    domains = _API.findall(latest)
    return _mentioned(latest, domains[-1] if domains else "")


def in_log(text: str) -> Identity:
    """Identify a log's cluster by its internal API: a log may name any cluster's public one."""
    hosts = {host for host in _HOST.findall(text, 0, _HOST_SAMPLE) if _is_telling(host)}
    domain = _commonest(_INTERNAL_API.findall(text))
    return _mentioned(text, domain) | Identity(traces=frozenset(hosts))


def in_bundled_log(name: str, text: str) -> Identity:
    """Identify a log by what cannot be a pod's name: its API, its host, or a console's name."""
    hosts = " ".join(set(_HOST.findall(text, 0, _HOST_SAMPLE)))
    console = name.removeprefix("serial/") if name.startswith("serial/") else ""
    return _mentioned(f"{console} {hosts}", _commonest(_INTERNAL_API.findall(text)))


def _mentioned(text: str, domain: str) -> Identity:
    ends = [found.start() for found in _AFTER_INFRA_ID.finditer(text)][-_MOST_MENTIONS:]
    found = (_INFRA_ID.search(text, max(0, end - _LONGEST_INFRA_ID), end) for end in ends)
    ids = [each[0] for each in found if each and not _is_a_pod(each[0])]
    if name := slug(domain):
        ids = [each for each in ids if name.startswith(stem(each)) and not name.startswith(each)]
    return Identity(_commonest(ids), domain=domain)


def _is_a_pod(name: str) -> bool:
    """Return whether the name is a static pod's, which puts a prefix before the infra id."""
    return name.startswith(("etcd-", "kube-", "openshift-kube-", "installer-", "bootstrap-"))


def _is_telling(host: str) -> bool:
    return not _COMMON_HOST.fullmatch(host)


def _value(keys: str, text: str) -> str:
    found = re.search(rf"""\b(?:{keys})"?: *["']?([A-Za-z0-9][\w.-]{{0,252}})""", text)
    return found[1].lower() if found and found[1] != "null" else ""


def _commonest(values: list[str]) -> str:
    return Counter(values).most_common(1)[0][0] if values else ""
