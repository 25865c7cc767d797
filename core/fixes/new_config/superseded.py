"""Finds the old settings that the installer has copied to new ones.

It keeps both in its state, but refuses some such pairs as input, and others as soon as one of the
two is edited. Its defaults need no such care, because it validates a config after adding them.
"""

from collections.abc import Iterator

from bootmedic.core.fixes.new_config.edits import Edit, Place, at
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.sources.data import Data

_NETWORKING = {
    "machineCIDR": "machineNetwork",
    "serviceCIDR": "serviceNetwork",
    "clusterNetworks": "clusterNetwork",
    "type": "networkType",
}
_OF_ANY_PLATFORM = {"apiVIP": "apiVIPs", "ingressVIP": "ingressVIPs"}


def removals(settings: Data, release: tuple[int, int] | None) -> list[Edit]:
    """Return an edit for each old setting whose successor is set too."""
    return [
        Edit(old, why=f"the installer has copied it to {'.'.join(map(str, new))}")
        for old, new in _pairs(settings, release)
        if at(settings, old).value is not None and at(settings, new)
    ]


def _pairs(settings: Data, release: tuple[int, int] | None) -> Iterator[tuple[Place, Place]]:
    for old, new in _NETWORKING.items():
        yield ("networking", old), ("networking", new)
    for name, _ in settings["platform"].items():
        platform = platform_named(name)
        for old, new in {**_OF_ANY_PLATFORM, **platform.superseded}.items():
            if not (release and release < platform.required_before.get(old, release)):
                yield ("platform", name, old), ("platform", name, *new.split("."))
        if platform.copied_to:
            computes = (("compute", number) for number, _ in enumerate(settings["compute"]))
            for pool in ((), ("controlPlane",), *computes):
                yield (*pool, "platform", platform.copied_to), (*pool, "platform", name)
