import base64
import gzip
import json
from urllib.parse import quote

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.sources.secrets import deep_secrets
from bootmedic.core.sources.tree import FolderTree

VALUE = "Zq8xW3vK9pLm2RtY" * 3


def b64(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def ignition(source, path="/opt/openshift/a"):
    return json.dumps({"storage": {"files": [{"path": path, "contents": {"source": source}}]}})


def secret(name, value):
    return f"kind: Secret\ndata:\n  region: {b64('us-east-1')}\n  {name}: {b64(value)}\n"


PULL_SECRET = json.dumps({"auths": {"example.com": {"auth": b64(f"me:{VALUE}")}}})
KEY = f"-----BEGIN EC PRIVATE KEY-----\n{VALUE}\n-----END EC PRIVATE KEY-----\n"
BOOTSTRAP = ignition("data:;base64," + b64(secret(".dockerconfigjson", PULL_SECRET)))
STATE = json.dumps({"*bootstrap.Bootstrap": {"File": {"Data": b64(BOOTSTRAP)}}})
PLACES = {
    ".openshift_install_state.json": STATE,
    "cut-short.json": STATE[:-2],
    "bootstrap.ign": ignition("data:," + quote(PULL_SECRET)),
    "master.ign": ignition("data:;base64," + b64(gzip.compress(KEY.encode()))),
    "worker.ign": ignition("data:," + VALUE, "/opt/openshift/auth/kubeadmin-password"),
    "auth/kubeadmin-password": VALUE,
    "auth/kubeconfig": f"users:\n- user:\n    client-key-data: {b64(KEY)}\n",
    "tls/a.key": KEY,
    "openshift/99_cloud-creds-secret.yaml": secret("aws_secret_access_key", VALUE),
    "manifests/two.yaml": "a: b\n---\n" + secret("credentials", f"password = {VALUE}\n"),
    "terraform.tfvars.json": json.dumps({"ignition_bootstrap": BOOTSTRAP}),
    "terraform.gcp.auto.tfvars.json": json.dumps({"account": json.dumps({"private_key": KEY})}),
    "terraform.tfstate": json.dumps({"resources": [{"primary_access_key": VALUE}]}),
    ".clusterapi_output/Secret-a.yaml": "data:\n  value:\n"
    + "".join(f"  - {byte}\n" for byte in BOOTSTRAP.encode()),
    ".openshift_install.log": f'msg="user: \\"kubeadmin\\", and password: \\"{VALUE}\\""\n',
    "install-config.yaml.bak": f"proxy:\n  httpProxy: http://me:{VALUE}@example.com\n",
    "clouds.yaml": f"clouds:\n  a:\n    auth:\n      password: {VALUE}\n",
    "pull-secret.txt": PULL_SECRET,
    "id_ecdsa": KEY,
}


def learned(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return deep_secrets(FolderTree(folder), CancelToken())


@pytest.mark.parametrize("name", PLACES)
def test_a_secret_is_learned_wherever_it_lies(tmp_path, name):
    secrets = learned(tmp_path, name, PLACES[name])

    assert VALUE in secrets and "us-east-1" not in secrets


@pytest.mark.parametrize(
    "content",
    [
        "clientSecret:\n  name: idp\npullSecret: pull-secret\ntokenFile: /var/run/token\n",
        "password: ${PASSWORD}\ntokenURL: https://example.com/token\n",
        KEY.replace("EC PRIVATE KEY", "CERTIFICATE"),
        "{" * 9999,
        b"\xff\x00: [\npassword",
    ],
    ids=["names", "blanks", "certificate", "deep", "binary"],
)
def test_nothing_else_is_learned(tmp_path, content):
    assert learned(tmp_path, "manifests/a.yaml", content) == set()


def test_it_can_be_cancelled(tmp_path):
    (tmp_path / "a.key").write_text(KEY)
    cancel = CancelToken()
    cancel.cancel()

    with pytest.raises(Cancelled):
        deep_secrets(FolderTree(tmp_path), cancel)
