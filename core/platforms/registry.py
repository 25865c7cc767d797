"""Lists the platforms. A new one is a package with a `PLATFORM`, and a line here."""

from importlib import import_module

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.traits import Platform
from bootmedic.core.wording import listing

PLATFORMS: dict[str, Platform] = {}
NO_PLATFORM = "none"


def register(name: str) -> None:
    """Add the platform in that package, which is named as install-config.yaml spells it."""
    PLATFORMS[name] = import_module(f"{__package__}.{name}").PLATFORM


def platform_named(name: str | None) -> Platform:
    """Return that platform. An unknown one has no traits, and its name for a title."""
    return PLATFORMS.get(name or "") or Platform(name or "")


def cluster_summary(cluster: Cluster) -> str:
    """Return the platform and the version, such as "AWS · 4.18.5"."""
    title = platform_named(cluster.platform).title
    return " · ".join(filter(None, (title, cluster.version or "version unknown")))


def titles_with_api(joiner: str) -> str:
    """Name the platforms that can be asked, such as "AWS or OpenStack"."""
    titles = [platform.title for platform in PLATFORMS.values() if platform.abilities]
    return listing(titles, len(titles), joiner)


register("alibabacloud")
register("aws")
register("azure")
register("baremetal")
register("external")
register("gcp")
register("ibmcloud")
register("libvirt")
register(NO_PLATFORM)
register("nutanix")
register("openstack")
register("ovirt")
register("powervc")
register("powervs")
register("vsphere")
