"""Kubernetes objects in the shapes that OpenShift gives them."""

import base64
import ipaddress
import json
from datetime import datetime
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bootmedic.core.practice.request import Reply

Object = dict[str, Any]

BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"


def stamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def condition(
    kind: str, status: str, time: datetime, reason: str = "", message: str = ""
) -> Object:
    words = {"reason": reason or "AsExpected", "message": message}
    return {"type": kind, "status": status, "lastTransitionTime": stamp(time), **words}


def node(name: str, role: str, address: str, time: datetime, provider_id: str = "") -> Object:
    made = _object("v1", "Node", name, time)
    made["metadata"] |= {"labels": {f"node-role.kubernetes.io/{role}": ""}, "annotations": {}}
    made["spec"] = {"providerID": provider_id}
    made["status"] = {
        "addresses": [
            {"type": "InternalIP", "address": address},
            {"type": "Hostname", "address": name},
        ],
        "conditions": [
            condition("Ready", "True", time, "KubeletReady", "kubelet is posting ready status")
        ],
    }
    return made


def csr(name: str, node_name: str, time: datetime, serving_at: str | None = None) -> Object:
    """Build a kubelet's request for a client certificate or, with an address, a serving one."""
    user = f"system:node:{node_name}"
    builder = x509.CertificateSigningRequestBuilder(
        x509.Name.from_rfc4514_string(f"CN={user},O=system:nodes")
    )
    if serving_at:
        names = [x509.DNSName(node_name), x509.IPAddress(ipaddress.ip_address(serving_at))]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    request = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    signer = "kubelet-serving" if serving_at else "kube-apiserver-client-kubelet"
    made = _object("certificates.k8s.io/v1", "CertificateSigningRequest", name, time)
    made["spec"] = {
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": f"kubernetes.io/{signer}",
        "usages": ["digital signature", "server auth" if serving_at else "client auth"],
        "username": user if serving_at else BOOTSTRAPPER,
    }
    return made


def operator(name: str, time: datetime, reason: str = "", message: str = "") -> Object:
    """Build a ClusterOperator, which is degraded if there is a reason."""
    made = _object("config.openshift.io/v1", "ClusterOperator", name, time)
    made["status"]["conditions"] = [
        condition("Available", "True", time),
        condition("Degraded", str(bool(reason)), time, reason, message),
    ]
    return made


def cluster_version(version: str, time: datetime, *, completed: bool = False) -> Object:
    made = _object("config.openshift.io/v1", "ClusterVersion", "version", time)
    made["status"] = {
        "history": [{"state": "Completed" if completed else "Partial", "version": version}],
        "conditions": [condition("Failing", "False", time)],
    }
    return made


def etcd(time: datetime) -> Object:
    made = _object("operator.openshift.io/v1", "Etcd", "cluster", time)
    made["spec"] = {"managementState": "Managed"}
    return made


def failure(code: int, message: str) -> Reply:
    status = {"kind": "Status", "status": "Failure", "message": message, "code": code}
    return code, json.dumps(status).encode()


def _object(api_version: str, kind: str, name: str, time: datetime) -> Object:
    metadata = {"name": name, "creationTimestamp": stamp(time)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}, "status": {}}
