"""Names what a fix looks at again before and after it changes anything."""

from enum import Enum, auto


class Source(Enum):
    """What a plan rests on, and is looked at again before anything is changed."""

    CLOUD = auto()
    API = auto()
    HOST = auto()
    EVERYTHING = auto()
