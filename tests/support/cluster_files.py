"""A plain install directory, for tests that are about something else than reading one."""

import base64
import json

import yaml

from bootmedic.core.practice.pki import CertKey, SshKeyPair

INFRA_ID = "demo-x7k2p"
REGISTRY_TOKEN = "canary-registry-token-0a1b2c"
KUBEADMIN_PASSWORD = "Canry-k7Qw2-Zx9Vb-3mNp4"


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def write_key(path, pair):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pair.private)
    path.chmod(0o600)
    return path


class ClusterFiles:
    def __init__(self, path, ssh_key, *, version="4.18.5", platform="none", **config):
        self.path = path
        self.installer_key = SshKeyPair.generate()
        self.root_ca = CertKey.issue("CN=root-ca")
        self.journal_pair = CertKey.issue("CN=journal-gatewayd", self.root_ca)
        (path / ".clusterapi_output").mkdir(parents=True)
        auths = {"registry.example.com": {"auth": b64(f"me:{REGISTRY_TOKEN}")}}
        config = {
            "metadata": {"name": "demo"},
            "baseDomain": "example.com",
            "sshKey": ssh_key,
            "pullSecret": json.dumps({"auths": auths}),
            "networking": {"machineNetwork": [{"cidr": "192.0.2.0/24"}]},
            "platform": {platform: {"region": "us-east-1"}},
            **config,
        }

        def pair(held):
            return {"CertRaw": b64(held.certificate_pem), "KeyRaw": b64(held.key_pem)}

        state = {
            "*installconfig.InstallConfig": {"config": config},
            "*password.KubeadminPassword": {"Password": KUBEADMIN_PASSWORD},
            "*tls.BootstrapSSHKeyPair": {"Priv": b64(self.installer_key.private)},
            "*tls.JournalCertKey": pair(self.journal_pair),
            "*tls.RootCA": pair(self.root_ca),
        }
        (path / ".openshift_install_state.json").write_text(json.dumps(state))
        (path / "metadata.json").write_text(
            json.dumps({"clusterName": "demo", "infraID": INFRA_ID})
        )
        self.log("debug", f"OpenShift Installer {version}")
        self.log("info", "Creating infrastructure resources...")
        self.log("info", "Waiting up to 30m0s for bootstrapping to complete...")

    def log(self, level, *messages):
        with (self.path / ".openshift_install.log").open("a") as log:
            for message in messages:
                log.write(f'time="2026-01-02T03:04:05Z" level={level} msg={json.dumps(message)}\n')

    def machine(self, name, *addresses):
        def kind(address):
            return "ExternalIP" if address.startswith(("203.", "2001:db8:1:")) else "InternalIP"

        status = {
            "addresses": [{"type": kind(address), "address": address} for address in addresses]
        }
        file = f".clusterapi_output/Machine-openshift-cluster-api-guests-{INFRA_ID}-{name}.yaml"
        (self.path / file).write_text(yaml.safe_dump({"status": status}))
