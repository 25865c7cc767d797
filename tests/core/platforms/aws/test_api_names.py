"""Load balancers and DNS: the way to the cluster's API."""

import pytest

from bootmedic.core.model.cloud import BalancerTarget, Listener, Record
from tests.core.platforms.aws.asking import answer, opened, survey
from tests.lab.aws import DOMAIN, INFRA_ID, OWNED

API = {f"api.{DOMAIN}": "192.0.2.5"}


@pytest.mark.slow
def test_balancers_by_name_or_tag(account):
    master = account.launch("master-0", "192.0.2.20")
    name = account.balancer(f"{INFRA_ID}-int", [22623, 6443], [master])
    account.balancer("a1b2c3", [443], [], internal=False, tags=OWNED)
    account.balancer("somebody-elses", [80], [master])
    internal, ingress = survey().balancers
    assert (internal.dns_name, internal.internal, ingress.internal) == (name, True, False)
    assert internal.listeners == tuple(
        Listener(port, (BalancerTarget(master, port, "healthy"),)) for port in (6443, 22623)
    )
    assert ingress.listeners == (Listener(443, ()),)


def test_an_unhealthy_target_behind_a_balancer_on_the_second_page(account):
    account.balancer(f"{INFRA_ID}-ext", [6443], [], internal=False)
    listed = account.client("elbv2").describe_load_balancers()
    health = {"State": "unhealthy", "Description": "Health checks failed"}
    target = {"Target": {"Id": "192.0.2.20", "Port": 6443}, "TargetHealth": health}
    cloud = opened()
    pages = {None: {"LoadBalancers": [], "NextMarker": "more"}, "more": listed}
    answer(cloud, "elbv2", "DescribeLoadBalancers", lambda asked: pages[asked.get("Marker")])
    answer(cloud, "elbv2", "DescribeTargetHealth", lambda _: {"TargetHealthDescriptions": [target]})
    assert survey(cloud).balancers[0].listeners[0].targets == (
        BalancerTarget("192.0.2.20", 6443, "unhealthy", "Health checks failed"),
    )


def test_the_routers_classic_balancer(account):
    worker = account.launch("worker-0", "192.0.2.21")
    account.classic_balancer("a1b2c3", [worker])
    account.classic_balancer("somebody-elses", [worker], {"team": "web"})
    (routers,) = survey().balancers
    assert (routers.name, routers.internal) == ("a1b2c3", False)
    assert routers.listeners == (Listener(443, (BalancerTarget(worker, 30443, "healthy"),)),)

    cloud, listed = opened(), account.client("elb").describe_load_balancers()
    pages = {None: {"NextMarker": "more"}, "more": listed}
    state = {"InstanceId": worker, "State": "OutOfService", "Description": "Instance has failed."}
    answer(cloud, "elb", "DescribeLoadBalancers", lambda asked: pages[asked.get("Marker")])
    answer(cloud, "elb", "DescribeInstanceHealth", lambda _: {"InstanceStates": [state]})
    assert survey(cloud).balancers[0].listeners[0].targets == (
        BalancerTarget(worker, 30443, "unhealthy", "Instance has failed"),
    )


def test_only_the_clusters_names_are_read_from_a_large_zone(account):
    names = {f"{prefix}.{DOMAIN}": "192.0.2.5" for prefix in ("api", "api-int", "*.apps")}
    private = account.zone(DOMAIN, names, vpc=account.vpc)
    public = account.zone("example.com", API | {f"w{n}.{DOMAIN}": "192.0.2.9" for n in range(40)})
    assert [(zone.id, zone.private, zone.records) for zone in survey().zones] == [
        (private, True, tuple(Record(name, ("192.0.2.5",)) for name in names)),
        (public, False, (Record(f"api.{DOMAIN}", ("192.0.2.5",)),)),
    ]
    assert account.calls.count("route53:ListResourceRecordSets") == 6
    assert [zone.id for zone in survey(opened(internal=True)).zones] == [private]


def test_the_private_zone_is_the_one_in_the_clusters_vpc(account):
    elsewhere = account.ec2.create_vpc(CidrBlock="198.51.100.0/24")["Vpc"]["VpcId"]
    account.zone("example.com", {}, vpc=elsewhere)
    brought = account.zone("example.com", API, vpc=account.vpc)
    assert [zone.id for zone in survey().zones] == [brought]
    account.zone(DOMAIN, {}, vpc=elsewhere)
    own = account.zone(DOMAIN, API, vpc=account.vpc)
    assert [zone.id for zone in survey().zones] == [own]


def test_route_53s_own_spelling_and_paging(account):
    def zones(asked):
        if "HostedZoneId" in asked:
            found = [("Z1", "example.com."), ("Z2", "later.example.com.")]
            listed = [{"Id": f"/hostedzone/{id_}", "Name": name} for id_, name in found]
            return {"HostedZones": listed, "IsTruncated": True, "NextDNSName": "example.org."}
        following = {"NextDNSName": "example.com.", "NextHostedZoneId": "Z1"}
        return {"HostedZones": [], "IsTruncated": True, **following}

    def records(asked):
        wildcard = f"\\052.apps.{DOMAIN}."
        kind = asked.get("StartRecordType", "A")
        alias = {"DNSName": f"dualstack.LB-{kind}.example.com."}
        return {
            "ResourceRecordSets": [{"Name": wildcard, "Type": kind, "AliasTarget": alias}],
            "IsTruncated": True,
            "NextRecordName": wildcard if kind == "A" else "www.example.com.",
            "NextRecordType": "AAAA",
        }

    cloud = opened()
    answer(cloud, "route53", "ListHostedZonesByName", zones)
    answer(cloud, "route53", "ListResourceRecordSets", records)
    (zone,) = survey(cloud).zones
    targets = ("lb-a.example.com", "lb-aaaa.example.com")
    assert (zone.id, zone.records) == ("Z1", (Record(f"*.apps.{DOMAIN}", targets),))
