"""The commands that an engineer usually runs on a host of each role."""

import tomllib

from bootmedic import resources
from bootmedic.core.model.host import Role, canonical_address

_DOMAIN = "$domain"


def usual_commands(role: Role, domain: str | None) -> dict[str, str]:
    """Return the commands by title. The domain is untrusted, so only a plain name is used."""
    name = canonical_address(domain or "")
    table = tomllib.loads((resources.FOLDER / "commands.toml").read_text(encoding="utf-8"))
    return {
        command["title"]: command["line"].replace(_DOMAIN, name or "")
        for command in table["command"]
        if role in command["roles"] and (name or _DOMAIN not in command["line"])
    }
