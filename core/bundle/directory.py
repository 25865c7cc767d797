"""Takes from the install directory a listing, and the allowed fields of its inputs."""

import json
import re
from collections.abc import Iterator

import yaml

from bootmedic.core.bundle import layout
from bootmedic.core.sources.assets import Assets
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.tree import FileTree, listing

LEFT_OUT = "[left out]"
# A value is taken only if its own name is here, at whatever depth. Any other keeps just its name.
_ALLOWED = re.compile(
    r"apiVersion|baseDomain|name|replicas|architecture|hyperthreading|publish|fips|featureSet"
    r"|credentialsMode|additionalTrustBundlePolicy|baselineCapabilitySet|additionalEnabledCapabilities"
    r"|networkType|cidr|hostPrefix|serviceNetwork|machineCIDR|clusterNetworkMTU"
    r"|httpProxy|httpsProxy|noProxy|source|mirrors|installationDisk"
    r"|region|zones?|type|size|iops|amiID|subnets|id|lbType|hostedZone|outboundType|diskSizeGB"
    r"|cloud|cloudName|externalNetwork|externalDNS|computeFlavor|machinesSubnet|projectID|network"
    r"|networks|(api|ingress|lb)(VIPs?|FloatingIP)|\w*[rR]esourceGroupName|virtualNetwork|\w+Subnet"
    r"|datacenters?|(default)?[dD]atastore|(compute)?[cC]luster|folder|server|vCenter|cpus|memoryMB"
    r"|role|bootMACAddress|bootMode|deviceName|provisioning(Network|NetworkCIDR|Bridge)"
    r"|externalBridge|clusterName|clusterID|infraID|clusterDomain"
)
_SCHEME = re.compile(r"(?:https?|socks5h?)://", re.IGNORECASE)
_PROXY = re.compile(r"(?:\w+://)?(?:[\w.-]*|\[[\w:.%]+\])(?::\d{1,5})?/?")
_DEEPEST = 12
_MOST_LISTED = 2000


def directory_files(tree: FileTree) -> Iterator[tuple[str, bytes]]:
    """Yield the path in the bundle and the content of each such file."""
    assets = Assets(Files(tree))
    if assets.config:
        config = yaml.safe_dump(_allowed(assets.config), sort_keys=False, allow_unicode=True)
        yield layout.INSTALL_CONFIG, config.encode(errors="replace")
    if assets.metadata:
        metadata = json.dumps(_allowed(assets.metadata), indent=1)
        yield layout.METADATA, metadata.encode()
    if assets.state or assets.metadata:
        lines = (
            f"{entry.name}{'/' if entry.is_folder else f'  {entry.size} bytes'}\n"
            for entry in listing(tree)[:_MOST_LISTED]
        )
        yield f"{layout.DIRECTORY}/files.list", "".join(lines).encode(errors="replace")


def _allowed(data: Data, name: str = "", depth: int = 0) -> object:
    if depth > _DEEPEST:
        return LEFT_OUT
    if isinstance(data.value, dict):
        return {key: _allowed(value, key, depth + 1) for key, value in data.items()}
    if isinstance(data.value, list):
        return [_allowed(item, name, depth + 1) for item in list(data)[:_MOST_LISTED]]
    if data.value is None or isinstance(data.value, bool):
        return data.value
    if not (_ALLOWED.fullmatch(name) and isinstance(data.value, str | int)):
        return LEFT_OUT
    value = _without_login(data.text)
    # YAML ends a value at " #", and then what is left of a proxy is the start of its login.
    if name in ("httpProxy", "httpsProxy") and not _PROXY.fullmatch(value):
        return LEFT_OUT
    return value if data.integer is None else data.integer


def _without_login(value: str) -> str:
    """Remove a URL's login. It may hold any character, so it ends only at the last @."""
    login, at, place = value.rpartition("@")
    if not at or place.startswith("sha256:"):
        return value
    scheme = _SCHEME.match(login)
    return f"{scheme[0] if scheme else ''}{place}"
