"""Public keys and their fingerprints."""

import base64
import hashlib
import re

from bootmedic.core.model.keys import PublicKey

_LINE = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-[\w.@-]{1,60})\s+(AAAA[A-Za-z0-9+/]+=*)")


def read_string(data: bytes, offset: int = 0) -> tuple[bytes, int]:
    """Read one length-prefixed field of the SSH wire format, and return the next offset too."""
    end = offset + 4 + int.from_bytes(data[offset : offset + 4], "big")
    if end > len(data):
        raise ValueError("the key is cut short")
    return data[offset + 4 : end], end


def public_key(blob: bytes, comment: str = "") -> PublicKey:
    """Describe a key in SSH wire format. Raises ValueError if the blob is no key."""
    algorithm = read_string(blob)[0].decode("ascii")
    if not re.fullmatch(r"[\w.@-]{1,64}", algorithm):
        raise ValueError("the key has no type")
    digest = base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")
    return PublicKey(algorithm, f"SHA256:{digest}", comment)


def parse_public_keys(text: str) -> tuple[PublicKey, ...]:
    """Parse every key in authorized_keys text. YAML folding can put several on one line."""
    keys = []
    for line in text.splitlines():
        matches = [] if line.lstrip().startswith("#") else list(_LINE.finditer(line))
        ends = [match.start() for match in matches[1:]] + [len(line)]
        for match, end in zip(matches, ends, strict=False):
            try:
                keys.append(public_key(base64.b64decode(match[2]), line[match.end() : end].strip()))
            except ValueError:
                continue
    return tuple(keys)
