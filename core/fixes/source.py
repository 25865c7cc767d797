"""Names what a fix looks at again before and after it changes anything."""

from enum import Enum, auto


class Source(Enum):
    """A source of the facts in a plan, which is read again before anything is changed."""

    CLOUD = auto()
    API = auto()
    HOST = auto()
    EVERYTHING = auto()
