"""Derives corrections of the install config from the findings.

A function in `CORRECTIONS` yields an `Edit` where the findings leave no doubt, and a `Choice`
where only the user can know the new value.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from bootmedic.core.fixes.new_config.edits import HIDDEN, Edit
from bootmedic.core.model.finding import Finding, Severity
from bootmedic.core.model.snapshot import Diagnosis, Snapshot
from bootmedic.core.sources.data import Data
from bootmedic.core.wording import listing

Findings = Mapping[str, Finding]  # by id

_NO_PROXY_ENTRY = re.compile(r"[\w.*:/-]{1,253}", re.ASCII)
_PROXY_PLACE = re.compile(r"(?:[\w.-]+|\[[\w:.]+\])(?::\d{1,5})?/?", re.ASCII)
_NEW_SECRET = (
    "Replace pullSecret with one that the registry accepts, as one line in single quotes. Red "
    "Hat's is at https://console.redhat.com/openshift/install/pull-secret. A mirror registry "
    "needs its own login in it."
)
# The causes that nothing but a new value in the config can cure.
_ONLY_THE_USER_KNOWS = {
    "pull-secret-refused": ("pullSecret", _NEW_SECRET),
    "config-pull-secret-malformed": ("pullSecret", _NEW_SECRET),
    "config-pull-secret-incomplete": ("pullSecret", _NEW_SECRET),
    "config-networks-overlap": (
        "networking",
        "Under networking, choose ranges that overlap neither each other nor a reserved range.",
    ),
    "base-domain-not-a-host-name": (
        "baseDomain",
        "Choose a baseDomain whose last label consists of letters only.",
    ),
}


@dataclass(frozen=True)
class Choice:
    """A correction that is left to the user."""

    text: str
    setting: str = ""  # at the top of the config; the fix is not verified until it has changed


Correction = Callable[[Snapshot, Findings, Data], Iterator[Edit | Choice]]


def corrections(diagnosis: Diagnosis, settings: Data) -> list[Edit | Choice]:
    findings = {each.id: each for each in diagnosis.findings if not each.resolved}
    return [each for find in CORRECTIONS for each in find(diagnosis.snapshot, findings, settings)]


def _proxy_exceptions(
    snapshot: Snapshot, findings: Findings, settings: Data
) -> Iterator[Edit | Choice]:
    """Except the cluster's own hosts, and what the proxy is proven not to reach."""
    proxy = settings["proxy"]
    listed = [entry.strip() for entry in proxy["noProxy"].text.split(",") if entry.strip()]
    if "*" in listed or not (proxy["httpProxy"] or proxy["httpsProxy"]):
        return
    missing = _value(findings, "config-proxy-exceptions", "missing").split()
    certain = {each.address for host in snapshot.hosts for each in host.addresses}
    certain.add(_value(findings, "proxy-cannot-reach-site", "site").partition(":")[0])
    if "no-proxy-lacks-apps" in findings and snapshot.cluster.domain:
        missing.append(f".apps.{snapshot.cluster.domain}")
        certain.add(missing[-1])
    wanted = [n for n in dict.fromkeys(missing) if _NO_PROXY_ENTRY.fullmatch(n) and n not in listed]
    if added := [name for name in wanted if name in certain]:
        yield Edit(
            ("proxy", "noProxy"),
            ",".join((*listed, *added)),
            f"the cluster must reach {listing(added, 6)} without the proxy",
            show=_plain_entries,
        )
    if doubtful := [name for name in wanted if name not in certain]:
        names = listing(doubtful, len(doubtful))
        yield Choice(f"Unless your proxy can reach {names}, add the same to proxy.noProxy.")


def _proxy_scheme(snapshot: Snapshot, findings: Findings, settings: Data) -> Iterator[Edit]:
    url = settings["proxy"]["httpsProxy"].text
    if _is_cause(findings, "proxy-scheme-wrong") and url.startswith("https://"):
        yield Edit(
            ("proxy", "httpsProxy"),
            url.replace("https://", "http://", 1),
            "the proxy speaks plain HTTP",
            show=_without_login,
            jq='sub("^https:"; "http:")',
            cures="proxy-scheme-wrong",
        )


def _unknown_values(snapshot: Snapshot, findings: Findings, settings: Data) -> Iterator[Choice]:
    causes = (each for name, each in _ONLY_THE_USER_KNOWS.items() if _is_cause(findings, name))
    yield from (Choice(text, setting) for setting, text in dict(causes).items())


def _is_cause(findings: Findings, name: str) -> bool:
    return name in findings and findings[name].severity is Severity.CAUSE


def _value(findings: Findings, finding: str, name: str) -> str:
    values = findings[finding].values if finding in findings else ()
    return next((each.text for each in values if each.name == name), "")


def _plain_entries(entries: str) -> str:
    """Hide the whole list if a URL has strayed into it, as its login may hold commas."""
    plain = all(_NO_PROXY_ENTRY.fullmatch(entry.strip()) for entry in entries.split(","))
    return entries if plain else HIDDEN


def _without_login(url: str) -> str:
    scheme, _, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    if not _PROXY_PLACE.fullmatch(place):
        return f"{scheme}://{HIDDEN}"
    return f"{scheme}://{HIDDEN}@{place}" if login else url


CORRECTIONS: tuple[Correction, ...] = (_proxy_exceptions, _proxy_scheme, _unknown_values)
