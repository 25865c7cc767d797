"""Finds the providers of the platforms that have an API, without importing them yet."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module

from bootmedic.core.platforms import registry
from bootmedic.core.platforms.api.protocol import Provider

Providers = Mapping[str, Callable[[], Provider]]


def providers() -> Providers:
    """Return, by platform, the call that loads its provider."""
    return {name: partial(_load, name) for name, p in registry.PLATFORMS.items() if p.abilities}


def _load(name: str) -> Provider:
    provider: Provider = import_module(f"{registry.__package__}.{name}.provider").PROVIDER
    return provider
