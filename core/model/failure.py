"""Records that a part of bootmedic itself failed."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PartFailure:
    """A collector or a rule raised an error, so what it would have found is unknown."""

    part: str  # as in "could not check the cloud"
    detail: str
    internal: bool = True  # otherwise its input was unusable
