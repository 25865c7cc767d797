"""Reads the installer's assets: its configs, Ignition files and metadata."""

import base64
import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote_to_bytes

from bootmedic.core import text
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data, parse_yaml
from bootmedic.core.sources.files import Files

_CONFIG_BACKUP = re.compile(r".*install[-_]config.*\.ya?ml.*", re.IGNORECASE)
_CLUSTER_CONFIG = "/opt/openshift/manifests/cluster-config.yaml"
_API_NAME = re.compile(r"https://api(?:-int)?\.([a-z0-9.-]{1,250}):\d")


class Assets:
    """Finds each of the installer's assets in the state file, or else in another copy."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.state = files.json(names.STATE)
        self.metadata = files.json(names.METADATA)

    @cached_property
    def config(self) -> Data:
        """Return the install config, preferring the stored one: a file may be for the next try."""
        return next(filter(None, self._config_copies()), Data())

    @cached_property
    def agent_config(self) -> Data:
        stored = self.state["*agentconfig.AgentConfig"]
        return (
            stored["Config"].mapping
            or _embedded_yaml(stored["File"]["Data"].base64)
            or self.files.yaml(names.AGENT_CONFIG)
        )

    @cached_property
    def kubeconfig(self) -> Data:
        stored = self.state["*kubeconfig.AdminClient"]["File"]["Data"]
        return self.files.yaml(names.KUBECONFIG) or _embedded_yaml(stored.base64)

    @cached_property
    def pointer_ignition(self) -> Data:
        pointer = self.files.json("master.ign") or self.files.json("worker.ign")
        return (pointer or self.state["*machine.Master"]["Config"])["ignition"]

    @cached_property
    def bootstrap_ignition(self) -> Data:
        return (
            self.state["*bootstrap.Bootstrap"]["Config"].mapping
            or self.files.json("bootstrap.ign")
            or self.files.json(names.SINGLE_NODE_IGNITION)
        )

    @cached_property
    def terraform_inputs(self) -> Data:
        """Return the installer's Terraform variables. A user's own file counts as empty."""
        inputs = self.files.json(names.TERRAFORM_INPUTS)
        return inputs if inputs.has("ignition_bootstrap") else Data()

    def infra_id(self) -> str | None:
        return (
            self.metadata["infraID"].word
            or self.state["*installconfig.ClusterID"]["InfraID"].word
            or self.terraform_inputs["cluster_id"].word
        )

    def bootstrap_file(self, path: str) -> bytes:
        for file in self.bootstrap_ignition["storage"]["files"]:
            if file["path"].text == path:
                return data_url(file["contents"]["source"].text)
        return b""

    def domain(self) -> str | None:
        name, base = self.config["metadata"]["name"].word, self.config["baseDomain"].word
        if name and base:
            return f"{name}.{base}"
        pointer = self.pointer_ignition["config"]
        for url in (
            self.kubeconfig["clusters"][0]["cluster"]["server"],
            (pointer["merge"] or pointer["append"])[0]["source"],
        ):
            if match := _API_NAME.match(url.text):
                return match[1]
        recorded = (part["clusterDomain"].word for _, part in self.metadata.items())
        return next(filter(None, recorded), None)

    def installer_version(self) -> str | None:
        stored = self.state["*openshiftinstall.Config"]["File"]["Data"]
        return _embedded_yaml(stored.base64)["data"]["version"].word

    def _config_copies(self) -> Iterator[Data]:
        for key in ("*installconfig.InstallConfig", "*agent.OptionalInstallConfig"):
            yield self.state[key]["config"].mapping
            yield _embedded_yaml(self.state[key]["file"]["Data"].base64)
        for manifest in (
            self.files.yaml("manifests/cluster-config.yaml"),
            _embedded_yaml(self.bootstrap_file(_CLUSTER_CONFIG)),
        ):
            yield _embedded_yaml(manifest["data"]["install-config"].text.encode(errors="replace"))
        yield self.files.yaml(names.INSTALL_CONFIG)
        cluster_name = self.metadata["clusterName"].word
        for name in filter(_CONFIG_BACKUP.fullmatch, self.files.names()):
            backup = Files(self.files.tree).yaml(name)
            if backup["baseDomain"] and cluster_name in (None, backup["metadata"]["name"].word):
                self.files.warn(name, "stands in for the install config, and may be out of date")
                yield backup


def data_url(url: str) -> bytes:
    header, _, body = url.partition(",")
    try:
        return base64.b64decode(body) if header.endswith(";base64") else unquote_to_bytes(body)
    except ValueError:
        return b""


def _embedded_yaml(data: bytes) -> Data:
    try:
        return parse_yaml(text.decode(data)).mapping
    except ValueError:
        return Data()
