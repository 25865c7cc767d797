"""The names that the installer gives its files."""

import re

from bootmedic.core.model.logs import INSTALLER_LOG

LOG = INSTALLER_LOG
RECORDING = "bootmedic-case"  # our own folder in a support bundle
OTHER_LOGS = "other-logs"  # in a support bundle, the logs that have no place in upstream's layout
STATE = ".openshift_install_state.json"
METADATA = "metadata.json"
INSTALL_CONFIG = "install-config.yaml"
AGENT_CONFIG = "agent-config.yaml"
KUBECONFIG = "auth/kubeconfig"
CLUSTER_API = ".clusterapi_output"
TERRAFORM_STATE = "terraform.tfstate"
TERRAFORM_INPUTS = "terraform.tfvars.json"
BARE_METAL_MASTERS = ".masters.json"
RENDEZVOUS = "rendezvousIP"
SINGLE_NODE_IGNITION = "bootstrap-in-place-for-live-iso.ign"
IGNITION = ("master.ign", "worker.ign", "bootstrap.ign")

AGENT_IMAGE = re.compile(r"agent\.\w+\.iso")
PLATFORM_INPUTS = re.compile(r"terraform\.\w+\.auto\.tfvars\.json")
STAGE_STATE = re.compile(r"terraform\.[\w-]+\.tfstate")
STAGE_OUTPUTS = re.compile(r"(?!terraform\.)[\w-]+\.tfvars\.json")
