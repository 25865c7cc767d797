"""Finds whole copies of the user's configs, which the installer consumes. They hold secrets."""

import re
from dataclasses import dataclass, field

import yaml

from bootmedic.core import text
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data, parse_yaml
from bootmedic.core.sources.files import Files

_ASSETS = {
    names.INSTALL_CONFIG: ("*installconfig.InstallConfig", "*agent.OptionalInstallConfig"),
    names.AGENT_CONFIG: ("*agentconfig.AgentConfig",),
}
# The installer reads more words as numbers and truth values than PyYAML would quote.
_MISREAD = re.compile(r"[yYnN]|[-+.\d].*")


@dataclass(frozen=True)
class Input:
    """A config, and where it was found."""

    content: bytes = field(repr=False)
    asset: str = ""  # its key in the state file; none if the file is still in the directory
    stored: Data = field(default_factory=Data)  # what the state file has under that key

    @property
    def settings(self) -> Data:
        try:
            return parse_yaml(text.decode(self.content)).mapping
        except ValueError:
            return Data()


def whole_inputs(state: Data, files: Files) -> dict[str, Input]:
    """Return the configs by file name, or nothing if the pull secret was not kept.

    A file in the directory comes first, as it does for the installer. The state has the user's
    own bytes only of the agent config: the install config was converted and written anew.
    """
    found = {}
    for name, keys in _ASSETS.items():
        own = Input((files.text(name) or "").encode(errors="replace"))
        stored = (Input(_content(state[key]), key, state[key]) for key in keys)
        whole = (c for c in (own, *stored) if c.content and _is_whole(name, c))
        if copy := next(whole, None):
            found[name] = copy
    return found if names.INSTALL_CONFIG in found else {}


def _is_whole(name: str, copy: Input) -> bool:
    settings = copy.settings
    return bool(settings["pullSecret"].text.strip() if name == names.INSTALL_CONFIG else settings)


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: object) -> yaml.Node:
        if isinstance(data, str) and _MISREAD.fullmatch(data):
            return self.represent_scalar("tag:yaml.org,2002:str", data, "'")
        return super().represent_data(data)


def _content(asset: Data) -> bytes:
    """Return the file that the state keeps, or else its settings as new YAML."""
    if file := asset["file"]["Data"].base64:
        return file
    config = asset["config"].mapping
    try:
        return yaml.dump(config.value, Dumper=_Dumper, sort_keys=False).encode() if config else b""
    except RecursionError:
        return b""
