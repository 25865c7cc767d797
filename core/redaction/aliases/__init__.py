"""Replaces the names and addresses that identify a cluster with stable aliases."""

from bootmedic.core.redaction.aliases.engine import Aliases
from bootmedic.core.redaction.aliases.identifiers import Identifiers
from bootmedic.core.redaction.aliases.learning import learned

__all__ = ["Aliases", "Identifiers", "learned"]
