"""Parsed JSON or YAML of unknown shape. A missing or mistyped part reads as empty."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml
from yaml.constructor import SafeConstructor

from bootmedic.core.yaml_text import load_yaml

_WORD = re.compile(r"\w[\w.+:-]{0,252}", re.ASCII)
_INTEGER = re.compile(r"-?[0-9]{1,18}")


class _Constructor(SafeConstructor):
    """Keeps scalars as written: YAML 1.1 would read the name `0410` as 264, and `no` as False."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> object:
        kind = node.tag.rpartition(":")[2]
        if isinstance(node, yaml.ScalarNode) and kind in ("int", "float", "timestamp", "bool"):
            return {"true": True, "false": False}.get(node.value.lower(), node.value)
        if isinstance(node, yaml.ScalarNode) and node.tag not in self.yaml_constructors:
            return node.value  # as the installer reads an unknown tag
        return super().construct_object(node, deep)


def parse_yaml(text: str) -> Data:
    """Parse the first document. Raises NotYaml."""
    return Data(load_yaml(text, _Constructor))


@dataclass(frozen=True, slots=True)
class Data:
    """A parsed value that can be indexed safely, whatever its shape."""

    value: object = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str | int) -> Data:
        """Return an item, matching names in any case: Cluster API dumps use lower case."""
        if isinstance(key, int):
            items = self.value if isinstance(self.value, list) else []
            return Data(items[key] if key < len(items) else None)
        if not isinstance(self.value, dict):
            return Data()
        if key in self.value:
            return Data(self.value[key])
        return next((item for name, item in self.items() if name.lower() == key.lower()), Data())

    def __iter__(self) -> Iterator[Data]:
        return map(Data, self.value if isinstance(self.value, list) else ())

    def items(self) -> Iterator[tuple[str, Data]]:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return ((str(name), Data(item)) for name, item in pairs)

    def select(self, path: str) -> list[Data]:
        """Return what a dotted path leads to. A number picks an item of a list, and `*` all."""
        found = [self]
        for step in path.split("."):
            if step == "*":
                found = [item for value in found for item in value]
            else:
                found = [value[int(step) if step.isdigit() else step] for value in found]
        return found

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def word(self) -> str | None:
        """Return the value if it is a name or id that is safe to show and put in a command."""
        return self.text.strip() if _WORD.fullmatch(self.text.strip()) else None

    @property
    def integer(self) -> int | None:
        if _INTEGER.fullmatch(self.text):
            return int(self.text)
        return self.value if type(self.value) is int else None

    @property
    def mapping(self) -> Data:
        """Return the value if it is a mapping, so that a mistyped copy never hides a good one."""
        return self if isinstance(self.value, dict) else Data()

    @property
    def base64(self) -> bytes:
        try:
            return base64.b64decode(self.text)
        except ValueError:
            return b""

    def strings(self) -> Iterator[tuple[str, str]]:
        """Yield every string at any depth, with the key that it is under."""
        seen, pending = set(), [("", self)]
        while pending:
            name, item = pending.pop()
            if item.text:
                yield name, item.text
            elif id(item.value) not in seen:  # YAML aliases repeat a part
                seen.add(id(item.value))
                pending += [*item.items(), *((name, child) for child in item)]
