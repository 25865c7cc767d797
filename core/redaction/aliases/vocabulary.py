"""The words that logs, rules and records use anyway, so that replacing them would do harm."""

import dataclasses
import re
import tomllib
import typing
from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from bootmedic.core.model.bundle import Manifest
from bootmedic.core.model.history import Login
from bootmedic.core.model.snapshot import Diagnosis

# JSON's literals and the bundle's layout: never replaced, even at the user's wish.
_STRUCTURE = """true false null bootstrap control plane control-plane journals journal containers
pods services network resources rendered assets rendered-assets unit status unit-status failed
units failed-units serial log logs bundle log-bundle json txt yaml gz tar inspect clusterapi
openshift install manifest manifests snapshot metadata report html master worker nodes system"""
# Names that many sites use, and which so tell nothing of this one.
_GENERIC = """admin administrator api app apps arbiter bastion centos cloud cluster compute console
core corp cp debian default dev dns ec2 etcd example fedora gateway helper home host infra
int internal ip jump jumphost kni kube lab lb local localdomain localhost mirror mnt node oauth
ocp ocp4 okd openshift4 opt prod proxy registry root server sno srv stack staging test tmp ubuntu
user users var vcenter vm www"""
STRUCTURE = frozenset(_STRUCTURE.split())
_STOCK = STRUCTURE | frozenset(_GENERIC.split())
_RULE_TEXTS = ("id", "title", "explanation", "patterns", "unless", "cleared_by")
_SHORTEST_NAME = 3
_SHORTEST_NUMBER = 6


def is_stock(name: str) -> bool:
    """Return whether a name is only numbers and generic words, like `master-0` or `ec2-user`."""
    parts = re.findall(r"[^\W_]+", name.lower())
    return all(p in _STOCK or p.rstrip("0123456789") in _STOCK or p.isdigit() for p in parts)


@lru_cache(maxsize=4096)
def is_common(name: str) -> bool:
    """Return whether a name may well occur in a log with another meaning."""
    name = name.lower()
    if name.isascii() and len(name) < (_SHORTEST_NUMBER if name.isdigit() else _SHORTEST_NAME):
        return True
    forms = {name, f"{name}s", name.removesuffix("s")}
    return name.isascii() and any(f" {_spaced(form)} " in _text() for form in forms)


def is_part_of_common(word: str) -> bool:
    return word.isascii() and _spaced(word) in _text()


def _spaced(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", text.lower()))


@cache
def _text() -> str:
    phrases = (*_STOCK, *_rule_texts(), *_record_words(Diagnosis, Manifest, Login))
    return f" {' | '.join(map(_spaced, phrases))} "


def _rule_texts() -> Iterator[str]:
    for file in files("bootmedic.resources").joinpath("rules").iterdir():
        if not file.name.endswith(".toml"):
            continue
        for rule in tomllib.loads(file.read_text(encoding="utf-8")).get("rule", ()):
            for value in (rule.get(field, ()) for field in _RULE_TEXTS):
                for text in [value] if isinstance(value, str) else value:
                    yield re.sub(r"\\[a-zA-Z]", " ", text)


def _record_words(*kinds: Any) -> Iterator[str]:
    for kind in kinds:
        if dataclasses.is_dataclass(kind):
            hints = typing.get_type_hints(kind)
            yield from hints
            yield from _record_words(*hints.values())
        elif isinstance(kind, type) and issubclass(kind, Enum):
            yield from (str(member.value) for member in kind)
        else:
            yield from _record_words(*typing.get_args(kind))
