"""A project's quotas, with how much of each is used."""

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.cloud import Quota
from bootmedic.core.platforms.openstack import calls
from bootmedic.core.platforms.openstack.api import Api, Call, Rejected
from bootmedic.core.platforms.openstack.entry import Json

_COMPUTE = {
    "instances": ("totalInstancesUsed", "maxTotalInstances"),
    "cores": ("totalCoresUsed", "maxTotalCores"),
    "RAM (MiB)": ("totalRAMUsed", "maxTotalRAMSize"),
}
_NETWORK = {
    "floating IPs": "floatingip",
    "ports": "port",
    "security groups": "security_group",
    "security group rules": "security_group_rule",
    "routers": "router",
    "networks": "network",
}


def compute(api: Api, cancel: CancelToken) -> list[Quota]:
    limits = _if_offered(api, calls.LIMITS, cancel).get("limits", {}).get("absolute", {})
    return [
        Quota(name, int(limits[used]), int(limits[limit]))
        for name, (used, limit) in _COMPUTE.items()
        if used in limits and limits.get(limit, -1) >= 0
    ]


def network(api: Api, project: str, cancel: CancelToken) -> list[Quota]:
    details = _if_offered(api, calls.network_quotas(project), cancel).get("quota", {})
    return [
        Quota(name, int(quota["used"]) + int(quota.get("reserved", 0)), int(quota["limit"]))
        for name, key in _NETWORK.items()
        if (quota := details.get(key)) and quota["limit"] >= 0
    ]


def _if_offered(api: Api, call: Call, cancel: CancelToken) -> Json:
    try:
        return api.ask(call, cancel)
    except Rejected as error:
        if error.status in (404, 501):
            return {}
        raise
