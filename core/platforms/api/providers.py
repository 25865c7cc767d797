"""The platforms that can be asked. Another one is a package with a `PROVIDER`, and a line here."""

from collections.abc import Callable, Mapping
from importlib import import_module

from bootmedic.core.platforms.api.protocol import Provider

Providers = Mapping[str, Callable[[], Provider]]


def _in_package(name: str) -> Callable[[], Provider]:
    def load() -> Provider:
        provider: Provider = import_module(f"{__package__}.{name}.provider").PROVIDER
        return provider

    return load


PROVIDERS: Providers = {"aws": _in_package("aws"), "openstack": _in_package("openstack")}
