"""Good inputs of each kind, which use as much of their format as they can."""

import json
import tarfile
from functools import cache

import yaml
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec

from bootmedic.core.practice import objects
from bootmedic.core.practice.directory import kubeconfig
from bootmedic.core.practice.pki import CertKey, SshKeyPair
from tests.support import csrs
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.cluster_files import REGISTRY_TOKEN, b64
from tests.support.environment import ROOT

REFUSED = "unable to retrieve auth token: invalid username/password: unauthorized"
AUTHORITY = CertKey.issue("CN=root-ca")
KEY = SshKeyPair.generate("me@example.com")
KUBECONFIG = kubeconfig(AUTHORITY, CertKey.issue("CN=admin", AUTHORITY))
CONFIG = d.config(
    "baremetal",
    {"apiVIPs": ["192.0.2.5"], "hosts": [d.declared("cp-a", d.MASTER_0, "master", "name")]},
    pullSecret=json.dumps({"auths": {"quay.io": {"auth": b64(f"me:{REGISTRY_TOKEN}")}}}),
    proxy={"httpsProxy": "http://me:hunter2x9@proxy.example.com:3128", "noProxy": ".example.com"},
    imageDigestSources=[{"source": "quay.io/release", "mirrors": ["mirror.example.com/release"]}],
    networking={
        "networkType": "OVNKubernetes",
        "machineNetwork": [{"cidr": "192.0.2.0/24"}],
        "clusterNetwork": [{"cidr": "198.51.100.0/24", "hostPrefix": 26}],
        "serviceNetwork": ["2001:db8::/112"],
    },
)
FULL_DIRECTORY = {
    **d.CLUSTER_API,
    d.LOG: d.log([*d.BOOTSTRAP_FAILED, f"error {REFUSED}"]),
    d.STATE: {
        "*installconfig.InstallConfig": {"config": CONFIG},
        "*releaseimage.Image": {"PullSpec": "quay.io/release/ocp:4.16.3-x86_64"},
        "*tls.KubeletCSRSignerCertKey": {"CertRaw": b64(AUTHORITY.certificate_pem)},
    },
    "auth/kubeconfig": KUBECONFIG,
}
CLUSTER_OBJECTS = {
    "resources/nodes.json": {"items": [objects.node("m0", "master", d.MASTER_0, d.START)]},
    "resources/csr.json": {"items": [csrs.csr("csr-1", "w0", d.START, d.MASTER_1)]},
    "resources/clusteroperators.json": {"items": [objects.operator("dns", d.START, "A", "down")]},
    "resources/clusterversion.json": {"items": [objects.cluster_version("4.16.3", d.START)]},
}
LOGS = {
    "install.log": FULL_DIRECTORY[d.LOG],
    "bootkube.log": b.journal("Starting etcd", REFUSED) + b.POD_LINE + b.CONSOLE_LINE,
    "journal.export": b.export_entry(REFUSED) + b.export_entry(b"two\nlines"),
}
RULES = """\
version = 1
area = "proxy"

[[rule]]
id = "our-registry"
title = "The registry refuses us"
explanation = "It wants another password."
next_step = "Ask for it."
command = "podman login"
patterns = ['(?i)invalid (username|login)/pass.{1,9}:', 'a"b']
unless = ['dry run']
cleared_by = ['pulled \\d+']
weight = 9
min_count = 1
since = "4.14"
logs = ["installer", "journal"]
consequence_of = ["area:dns"]
"""
SSH_CONFIG = """\
Include extra/*.conf config
Host bastion !other *.example.com
  HostName %h.example.com
  User "me too"
  Port=2222
  IdentityFile ~/.ssh/%r-%C
  CertificateFile ${HOME}/cert.pub
  ConnectTimeout 1m30s
Match host 192.0.2.* !user root final
  ProxyJump me@bastion:22,[2001:db8::5]
  UserKnownHostsFile ~/a ~/b
Match originalhost 203.0.113.* exec "false %h"
  ProxyCommand ssh -W %h:%p bastion
  HostKeyAlias alias
Host *
  IdentityAgent ~/agent
  IdentitiesOnly yes
"""
KNOWN_HOSTS = f"""\
192.0.2.10,[*.example.com]:22,!other {KEY.public}
@revoked * {KEY.public}
|1|{b64("s" * 20)}|{b64("h" * 20)} {KEY.public}
"""
PROXY_REPLIES = {
    "http": b"HTTP/1.1 200 Connection established\r\nVia: proxy\r\n\r\nhello\r\nSSH-2.0-x\r\n",
    "socks5": b"\x05\x02\x01\x00\x05\x00\x00\x03\x04host\x00\x16SSH-2.0-x\r\n",
}


@cache
def private_keys():
    key, plain = ec.generate_private_key(ec.SECP256R1()), forms.NoEncryption()
    formats = (forms.PrivateFormat.PKCS8, forms.PrivateFormat.TraditionalOpenSSL)
    locked = forms.BestAvailableEncryption(b"passphrase")
    pems = [key.private_bytes(forms.Encoding.PEM, f, e) for f in formats for e in (plain, locked)]
    return [KEY.private, *pems]


@cache
def kept_bundle():
    with tarfile.open(ROOT / "tests/samples/bundle/v1.tar.gz") as archive:
        return {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}


def as_yaml(document):
    return yaml.safe_dump(document, sort_keys=False).encode()
