"""Kubernetes objects in the shapes that OpenShift gives them."""

import json
from datetime import datetime
from typing import Any

from bootmedic.core.practice.request import Reply

Object = dict[str, Any]


def stamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def condition(
    kind: str, status: str, time: datetime, reason: str = "", message: str = ""
) -> Object:
    words = {"reason": reason or "AsExpected", "message": message}
    return {"type": kind, "status": status, "lastTransitionTime": stamp(time), **words}


def node(name: str, role: str, address: str, time: datetime, provider_id: str = "") -> Object:
    made = new_object("v1", "Node", name, time)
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


def operator(name: str, time: datetime, reason: str = "", message: str = "") -> Object:
    """Build a ClusterOperator, which is degraded if there is a reason."""
    made = new_object("config.openshift.io/v1", "ClusterOperator", name, time)
    made["status"]["conditions"] = [
        condition("Available", "True", time),
        condition("Degraded", str(bool(reason)), time, reason, message),
    ]
    return made


def cluster_version(version: str, time: datetime, *, completed: bool = False) -> Object:
    made = new_object("config.openshift.io/v1", "ClusterVersion", "version", time)
    made["status"] = {
        "history": [{"state": "Completed" if completed else "Partial", "version": version}],
        "conditions": [condition("Failing", "False", time)],
    }
    return made


def etcd(time: datetime) -> Object:
    made = new_object("operator.openshift.io/v1", "Etcd", "cluster", time)
    made["spec"] = {"managementState": "Managed"}
    return made


def failure(code: int, message: str) -> Reply:
    status = {"kind": "Status", "status": "Failure", "message": message, "code": code}
    return code, json.dumps(status).encode()


def new_object(api_version: str, kind: str, name: str, time: datetime) -> Object:
    metadata = {"name": name, "creationTimestamp": stamp(time)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}, "status": {}}
