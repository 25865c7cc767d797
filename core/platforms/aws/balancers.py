"""The cluster's load balancers, and the health of what stands behind them."""

from collections.abc import Collection, Iterator

from bootmedic.core.model.cloud import Balancer, BalancerTarget, Listener
from bootmedic.core.platforms.aws.marks import Item
from bootmedic.core.platforms.aws.survey_context import SurveyContext

_MOST_TAGGED = 20  # resources in one call for tags


def list_balancers(ask: SurveyContext) -> list[Item]:
    """List all the region's load balancers: the call has no filter."""
    return ask.paginate("elbv2", "DescribeLoadBalancers", "LoadBalancers", PageSize=400)


def read_balancers(
    ask: SurveyContext, listed: list[Item], networks: Collection[str]
) -> tuple[Balancer, ...]:
    """Read the cluster's balancers. The API's two are known by name, and any other by its tag."""
    names = {f"{ask.marks.infra_id}-{side}" for side in ("int", "ext")}
    by_arn = {item["LoadBalancerArn"]: item for item in listed}
    listeners = {
        arn: ask.start("load balancer listeners", _listeners, ask, arn)
        for arn, item in by_arn.items()
        if item["LoadBalancerName"] in names
    }
    others = [
        a for a, item in by_arn.items() if item.get("VpcId") in networks and a not in listeners
    ]
    for arn in owned_among(ask, "elbv2", "ResourceArn", others):
        listeners[arn] = ask.start("load balancer listeners", _listeners, ask, arn)
    return tuple(
        Balancer(
            by_arn[arn]["LoadBalancerName"],
            by_arn[arn].get("DNSName", "").lower(),
            by_arn[arn].get("Scheme") == "internal",
            result(),
        )
        for arn, result in listeners.items()
    )


def owned_among(
    ask: SurveyContext, service: str, field: str, balancers: list[str]
) -> Iterator[str]:
    """Yield the balancers that carry the cluster's tag. `field` is the service's key for them."""

    def read(batch: list[str]) -> list[str]:
        tagged = ask.call(service, "DescribeTags", **{f"{field}s": batch})["TagDescriptions"]
        return [item[field] for item in tagged if ask.marks.owns(item)]

    batches = [
        ask.start("load balancer tags", read, balancers[first : first + _MOST_TAGGED])
        for first in range(0, len(balancers), _MOST_TAGGED)
    ]
    return (balancer for batch in batches for balancer in batch() or ())


def _listeners(ask: SurveyContext, arn: str) -> tuple[Listener, ...]:
    health = {
        item["Port"]: [ask.start("target health", _targets, ask, group) for group in _groups(item)]
        for item in ask.paginate("elbv2", "DescribeListeners", "Listeners", LoadBalancerArn=arn)
        if "Port" in item
    }
    listeners = []
    for port, results in sorted(health.items()):
        groups = [result() for result in results]
        targets = tuple(target for group in groups for target in group or ())
        listeners.append(Listener(port, None if None in groups else targets))
    return tuple(listeners)


def _groups(listener: Item) -> list[str]:
    return sorted(
        {
            entry["TargetGroupArn"]
            for action in listener.get("DefaultActions", ())
            for entry in (action, *action.get("ForwardConfig", {}).get("TargetGroups", ()))
            if entry.get("TargetGroupArn")
        }
    )


def _targets(ask: SurveyContext, group: str) -> list[BalancerTarget]:
    answer = ask.call("elbv2", "DescribeTargetHealth", TargetGroupArn=group)
    return [
        BalancerTarget(
            item["Target"]["Id"],
            item["Target"].get("Port", 0),
            item["TargetHealth"]["State"],
            item["TargetHealth"].get("Description") or item["TargetHealth"].get("Reason", ""),
        )
        for item in answer.get("TargetHealthDescriptions", ())
    ]
