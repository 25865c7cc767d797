"""Checks that each host reaches the release's registry, by its own proxy and mirror settings."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.check_results import FAILED, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.checks import mtu
from bootmedic.core.diagnosis.corroboration import (
    cause_if,
    inspected,
    names,
    seen_on,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.inspection import API_PORT, Answer, Inspection, Probe
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_CERTAIN = (Answer.NO_NAME, Answer.REFUSED, Answer.PROXY_FAILED)
_OF_A_REGISTRY = (200, 401)


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    yield check(host, "registry", _result(snapshot, host), "registry")


def answers(probe: Probe) -> bool:
    return probe.status in _OF_A_REGISTRY


def is_cut_off(snapshot: Snapshot, host: Inspection) -> bool:
    return _result(snapshot, host)[0] is FAILED


def registry_unreachable(snapshot: Snapshot) -> Iterator[Finding]:
    hosts = inspected(snapshot)
    failed = [
        each
        for each in hosts
        if is_cut_off(snapshot, each) and not all(mtu.explains(each, p) for p in each.registries)
    ]
    if not failed:
        return
    # A host that serves the API has pulled all that it needs until the operators start.
    sure = [
        each
        for each in failed
        if all(probe.answer in _CERTAIN for probe in each.registries)
        and (not each.serves(API_PORT) or stalled_at(snapshot) is Phase.OPERATORS)
        and stops_install(snapshot, [each])
    ]
    first = (sure or failed)[0]
    probe = first.registries[0]
    if _is_proxied(first, probe):
        area, what = Area.PROXY, "the proxy's address and login, its rules, and noProxy"
    elif probe.answer is Answer.NO_NAME:
        area, what = Area.DNS, "that the DNS server in the host's /etc/resolv.conf knows the name"
    else:
        area, what = Area.REGISTRY, "that it runs, and the host's route and firewall on the way"
    why = "Every part of the cluster is an image that the hosts pull from there. They keep trying."
    if reaching := [each for each in hosts if any(map(answers, each.registries))]:
        why += f" It does answer {listing(names(reaching), 3)}, so the registry itself works."
        what = f"how the network, DNS and proxy settings differ from those of {reaching[0].host}"
    registries = listing([probe.target for probe in first.registries], joiner="or")
    yield Finding(
        "host-cannot-reach-registry",
        area,
        Concern.INSTALL,
        cause_if(bool(sure)),
        f"The registry {registries} cannot be reached from {listing(names(failed), 3)}",
        why,
        f"Check {what}.",
        hosts=names(failed),
        evidence=tuple(
            seen_on(each, _words(each, probe)) for each in failed for probe in each.registries
        )[:4],
        weight=6,
        recovery=Recovery.WAIT,
        checks=("registry",),
    )


def _result(snapshot: Snapshot, host: Inspection) -> Result:
    if not host.registries:
        return (
            UNKNOWN,
            "No registry was asked: the release's is not known, or the host has no curl.",
        )
    if working := next(filter(answers, host.registries), None):
        return PASSED, f"{_words(host, working)}. No login was tried."
    said = "; ".join(_words(host, probe) for probe in host.registries)
    config = snapshot.config
    if config and config.proxied and not (config.http_proxy_only or host.proxied):
        return UNKNOWN, f"{said}. The install has a proxy, which was not found on this host."
    if any(p.answer is Answer.HTTP and (p.status or 0) < 500 for p in host.registries):
        return UNKNOWN, f"{said}. Something answers, but not as a registry does."
    slow_names = any(each.is_slow for each in host.lookups)
    if slow_names and any(p.answer is Answer.NO_NAME for p in host.registries):
        return UNKNOWN, f"{said}. The host's lookups take longer than this check waits."
    if not stalled_at(snapshot) and any(p.answer is Answer.TIMEOUT for p in host.registries):
        return UNKNOWN, f"{said}. A distant registry may only be slow."
    return FAILED, f"{said}."


def _is_proxied(host: Inspection, probe: Probe) -> bool:
    return host.proxied if probe.proxied is None else probe.proxied


def _words(host: Inspection, probe: Probe) -> str:
    route = " through the proxy" if _is_proxied(host, probe) else ""
    return f"https://{probe.target}/v2/{route}: {probe.detail.rstrip('.')}"
