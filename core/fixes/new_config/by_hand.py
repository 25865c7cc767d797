"""Builds the command that writes a recovered config without bootmedic."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from bootmedic.core.fixes.guides import guide
from bootmedic.core.fixes.new_config.edits import Edit, Place, as_text
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.inputs import Input


def command(source: Input, edits: Sequence[Edit], old: str, file: Path) -> str:
    """Return the command, or nothing if none can give the same settings and show no secret."""
    places = {"folder": str(file.parent), "file": str(file)}
    if not source.asset:
        copy = guide("recover-by-copying", source=f"{old}/{file.name}", **places)
        return "" if edits else copy[0].command
    if not (query := _query(source, edits)):
        return ""
    return guide("recover-with-jq", query=query, state=f"{old}/{names.STATE}", **places)[0].command


def _query(source: Input, edits: Sequence[Edit]) -> str:
    spelt = {name.lower(): name for name, _ in source.stored.items()}
    asset, config = f".{json.dumps(source.asset)}", source.stored["config"].mapping
    if not edits and source.stored["file"]["Data"].base64:
        return f"{asset}.{spelt['file']}.Data // empty | @base64d"
    if not config:
        return ""
    # jq cannot edit YAML, so it takes the state's other copy, which may hold more settings.
    removed = [*_surplus(config, source.settings), *(e.place for e in edits if e.value is None)]
    filters = [f"{asset}.{spelt['config']} // empty"]
    filters += [f"delpaths({json.dumps(removed)})"] if removed else []
    for edit in (each for each in edits if each.value is not None):
        place, value = json.dumps(edit.place), as_text(edit.value)
        if edit.jq:
            filters.append(f"setpath({place}; getpath({place}) | {edit.jq})")
        elif edit.show(value) == value:
            filters.append(f"setpath({place}; {json.dumps(edit.value)})")
        else:
            return ""
    return " | ".join(filters)


def _surplus(stored: Data, wanted: Data, place: Place = ()) -> Iterator[Place]:
    for name, value in stored.items():
        if wanted.has(name):
            yield from _surplus(value, wanted[name], (*place, name))
        else:
            yield (*place, name)
    for number, (value, other) in enumerate(zip(stored, wanted, strict=False)):
        yield from _surplus(value, other, (*place, number))
