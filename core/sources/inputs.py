"""The configs that the installer consumed, recovered whole from its state. They hold secrets."""

import yaml

from bootmedic.core import text
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data, parse_yaml
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.tree import FileTree

_ASSETS = {
    names.INSTALL_CONFIG: ("*installconfig.InstallConfig", "*agent.OptionalInstallConfig"),
    names.AGENT_CONFIG: ("*agentconfig.AgentConfig",),
}


def consumed_inputs(tree: FileTree) -> dict[str, bytes]:
    """Return the configs by file name, or nothing if the pull secret was not kept."""
    state = Files(tree).json(names.STATE)
    found = {
        name: content
        for name, keys in _ASSETS.items()
        for key in reversed(keys)
        if (content := _content(state[key]))
    }
    try:
        config = parse_yaml(text.decode(found.get(names.INSTALL_CONFIG, b"")))
    except ValueError:
        return {}
    return found if config["pullSecret"].text else {}


def _content(asset: Data) -> bytes:
    """Return a config as it was written if that was kept, or else as new YAML."""
    if original := asset["file"]["Data"].base64:
        return original
    config = asset["config"].mapping
    return yaml.safe_dump(config.value, sort_keys=False).encode() if config else b""
