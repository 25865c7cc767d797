"""Marks text that needs no redaction. All other text in a record is redacted."""

from typing import Annotated

SAFE = object()

# A name by which records refer to each other, so that a mask in it would break them apart.
Name = Annotated[str, SAFE]
