"""Creates aliases, and keeps the map from real values to them."""

import random
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from itertools import count

UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_TAG = "bcdfghjkmnpqrstvwxz"  # no vowels, so no words
_ID = re.compile(f"{UUID}|[0-9a-f]{{32}}")
_NUMBER = re.compile("[0-9][0-9 ./-]*")
_SAFE_ALIAS = re.compile("[0-9a-z][0-9a-z .:/-]*")
_TRIES_PER_FORM = 40


class AliasMap:
    """Gives each real value one alias, which is never given to another. Thread-safe."""

    def __init__(self, reals: Iterable[str], known: Mapping[str, str], rng: random.Random) -> None:
        self._reals = {real.lower() for real in reals}
        self._rng = rng
        self._lock = threading.Lock()
        self._aliases: dict[str, str] = {}
        self._issued: set[str] = set()
        for real, alias in known.items():
            # The earlier map may have been edited, or made before a word was added.
            if _SAFE_ALIAS.fullmatch(alias) and not (self.issued(alias) or self.reveals(alias)):
                self.note(real.lower(), alias)

    def mapping(self) -> dict[str, str]:
        with self._lock:
            return dict(self._aliases)

    def issued(self, alias: str) -> bool:
        return alias in self._issued

    def reveals(self, alias: str) -> bool:
        return any(real in alias for real in self._reals)

    def note(self, real: str, alias: str) -> str:
        """Record an alias that was made elsewhere."""
        if real != alias:
            with self._lock:
                self._aliases[real] = alias
                self._issued.add(alias)
        return alias

    def name(self, real: str, kind: str, ending: str = "") -> str:
        """Return a name's alias. Ids and numbers keep their form, since they may be parsed."""
        real = real.lower()
        if _ID.fullmatch(real):
            return self._alias(real, lambda _: self._refilled(real, "0123456789abcdef"))
        if _NUMBER.fullmatch(real):
            return self._alias(real, lambda n: self._refilled(real + "0" * n, "123456789"))

        def tagged(setbacks: int) -> str:
            tag = "".join(self._rng.choices(_TAG, k=4 + setbacks // 3))
            stem = "".join(self._rng.choices(_TAG, k=3))
            forms = (f"{kind}-{tag}{ending}", f"{stem}-{tag}{ending}", f"{stem}-{tag}")
            return forms[min(setbacks, 2)]

        return self._alias(real, tagged)

    def mac(self, real: str) -> str:
        """Return a MAC's alias, which is a locally administered address."""
        return self._alias(real, lambda _: "02:" + self._rng.randbytes(5).hex(":"))

    def _refilled(self, form: str, digits: str) -> str:
        return re.sub("[0-9a-f]", lambda _: self._rng.choice(digits), form)

    def _alias(self, real: str, propose: Callable[[int], str]) -> str:
        with self._lock:
            tries = count()
            while real not in self._aliases:
                alias = propose(setbacks := next(tries) // _TRIES_PER_FORM)
                hopeless = setbacks > 5  # the user's words are single letters and digits
                if not self.issued(alias) and (
                    hopeless or not (real in alias or self.reveals(alias))
                ):
                    self._aliases[real] = alias
                    self._issued.add(alias)
            return self._aliases[real]
