"""Fetches a bundle's contents from a live cluster."""

from bootmedic.core.export.collect.choice import usual_hosts
from bootmedic.core.export.collect.collecting import collect

__all__ = ["collect", "usual_hosts"]
