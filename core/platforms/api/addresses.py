"""One spelling for the address of a cloud's service."""

import re
from urllib.parse import urlsplit


def address_of(url: str) -> str:
    """Return host, port and path, without scheme, login, usual port or API version."""
    parts = urlsplit(url)
    place = re.sub(r":(80|443)$", "", parts.netloc.rpartition("@")[2].lower())
    return place + re.sub(r"/v\d+(\.\d+)?$", "", parts.path.rstrip("/"))
