"""The client against a real kube-apiserver."""

import base64
from datetime import UTC, datetime

import pytest

from bootmedic.core.kube import client as client_module
from bootmedic.core.kube import errors, paths
from bootmedic.core.kube.client import object_path
from bootmedic.core.model.kube import ACCESSED
from bootmedic.core.practice import objects
from bootmedic.core.practice.pki import CertKey
from tests.lab.kube import EXPIRED_NAME, TOKEN
from tests.support import csrs

NOW = datetime.now(UTC)


def workers(number):
    return [objects.node(f"worker-{n}", "worker", f"192.0.2.{30 + n}", NOW) for n in range(number)]


def names(items):
    return [item["metadata"]["name"].text for item in items]


def test_a_list_is_read_page_by_page(kube):
    kube.add(*workers(5))
    assert names(kube.client().items(paths.NODES, page=2)) == [f"worker-{n}" for n in range(5)]


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MOST_PAGES", 2, "more than 2"), ("LARGEST_ANSWER", 99, "larger")],
)
def test_answers_are_bounded(kube, monkeypatch, limit, value, words):
    kube.add(*workers(3))
    monkeypatch.setattr(client_module, limit, value)
    with pytest.raises(errors.KubeError, match=words):
        list(kube.client().items(paths.NODES, page=1))


def test_a_kind_that_does_not_exist_yet_is_no_error(kube):
    client, missing = kube.client(), "/apis/machine.openshift.io/v1beta1/machines"
    assert list(client.items(missing)) == []
    assert client.find(f"{missing}/one") is None
    assert client.find(f"{paths.ETCDS}/cluster") is None
    assert client.served(*reversed(paths.CSRS)) == paths.CSRS[0]


def test_a_token_logs_in_too(kube):
    kube.add(*workers(1))
    assert names(kube.client(user={"token": TOKEN}).items(paths.NODES)) == ["worker-0"]


def test_a_merge_patch_deletes_with_none_and_can_be_conditional(kube):
    (node,) = workers(1)
    node["metadata"]["annotations"] = {ACCESSED: "accessed", "other": "stays"}
    kube.add(node)
    client, path = kube.client(), object_path(paths.NODES, "worker-0")
    seen = client.get(path)["metadata"]["resourceVersion"].text
    change = {"metadata": {"resourceVersion": seen, "annotations": {ACCESSED: None}}}
    client.patch(path, change)
    assert kube.call("GET", path)["metadata"]["annotations"] == {"other": "stays"}
    with pytest.raises(errors.Conflict, match="has been modified"):
        client.patch(path, change)


def test_a_custom_resource_takes_the_patch(kube):
    kube.add(objects.etcd(NOW))
    kube.client().patch(
        f"{paths.ETCDS}/cluster", {"spec": {"unsupportedConfigOverrides": {"a": 1}}}
    )
    spec = kube.call("GET", f"{paths.ETCDS}/cluster")["spec"]
    assert spec == {"managementState": "Managed", "unsupportedConfigOverrides": {"a": 1}}


def test_a_request_is_approved_with_put(kube):
    kube.add(csrs.csr("csr-a", "worker-0", NOW))
    client, path = kube.client(), object_path(paths.CSRS[0], "csr-a")
    approved = {"status": {"conditions": [objects.condition("Approved", "True", NOW)]}}
    client.put(f"{path}/approval", client.get(path).value | approved)
    assert kube.call("GET", path)["status"]["conditions"][0]["type"] == "Approved"


def test_objects_are_created_and_deleted(kube):
    client, (node,) = kube.client(), workers(1)
    assert client.post(paths.NODES, node)["metadata"]["uid"].text
    with pytest.raises(errors.Conflict, match="already exists"):
        client.post(paths.NODES, node)
    with pytest.raises(errors.KubeError, match=r"HTTP 422.*metadata\.name"):
        client.post(paths.NODES, {"metadata": {"name": "Not A Name"}})
    path = object_path(paths.NODES, "worker-0")
    assert [client.delete(path, {"gracePeriodSeconds": 0}), client.delete(path)] == [True, False]


def test_each_refusal_says_why(kube):
    stranger = CertKey.issue("CN=another-ca")
    foreign = base64.b64encode(stranger.certificate_pem).decode()
    nobody = CertKey.issue("CN=nobody", kube.authority)
    for changes, kind, words in [
        ({"admin": nobody}, errors.Forbidden, 'User "nobody" cannot list resource "nodes"'),
        ({"admin": kube.expired("CN=old")}, errors.Unauthorized, "client certificate.* expired on"),
        ({"admin": CertKey.issue("CN=x", stranger)}, errors.Unauthorized, "does not accept"),
        ({"user": {"token": "wrong"}}, errors.Unauthorized, "does not accept"),
        ({"certificate_authority_data": foreign}, errors.Untrusted, "not signed by the authority"),
        ({"tls_server_name": EXPIRED_NAME}, errors.Untrusted, "certificate has expired"),
        ({"server": "https://other.example.com"}, errors.Untrusted, "not for other.example.com"),
        (
            {"certificate_authority_data": foreign, "insecure_skip_tls_verify": True},
            errors.Untrusted,
            "not signed",
        ),
    ]:
        with pytest.raises(kind, match=words):
            kube.client(**changes).get(paths.NODES)
