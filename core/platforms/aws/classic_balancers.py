"""Classic load balancers. Unless told otherwise, a cluster puts its routers behind one."""

from collections.abc import Collection

from bootmedic.core.model.cloud import Balancer, BalancerTarget, Listener
from bootmedic.core.platforms.aws.balancers import owned_among
from bootmedic.core.platforms.aws.marks import Item
from bootmedic.core.platforms.aws.survey_context import SurveyContext

_HEALTH = {"InService": "healthy", "OutOfService": "unhealthy"}


def list_classic(ask: SurveyContext) -> list[Item]:
    return ask.paginate("elb", "DescribeLoadBalancers", "LoadBalancerDescriptions", PageSize=400)


def read_classic(
    ask: SurveyContext, listed: list[Item], networks: Collection[str]
) -> tuple[Balancer, ...]:
    near = {item["LoadBalancerName"]: item for item in listed if item.get("VPCId") in networks}
    health = {
        name: ask.start("target health", _instances, ask, name)
        for name in owned_among(ask, "elb", "LoadBalancerName", list(near))
    }
    return tuple(_balancer(near[name], result()) for name, result in health.items())


def _instances(ask: SurveyContext, name: str) -> list[Item]:
    answer = ask.call("elb", "DescribeInstanceHealth", LoadBalancerName=name)
    return list(answer.get("InstanceStates", ()))


def _balancer(item: Item, instances: list[Item] | None) -> Balancer:
    """Convert a balancer. Its one health check counts for all its ports."""
    listeners = (entry["Listener"] for entry in item.get("ListenerDescriptions", ()))
    ports = {listener["LoadBalancerPort"]: listener["InstancePort"] for listener in listeners}
    return Balancer(
        item["LoadBalancerName"],
        item.get("DNSName", "").lower(),
        item.get("Scheme") == "internal",
        tuple(
            Listener(port, None if instances is None else tuple(_target(i, to) for i in instances))
            for port, to in sorted(ports.items())
        ),
    )


def _target(instance: Item, port: int) -> BalancerTarget:
    why = instance.get("Description", "").removeprefix("N/A").rstrip(".")
    health = _HEALTH.get(instance["State"], "unknown")
    return BalancerTarget(instance["InstanceId"], port, health, why)
