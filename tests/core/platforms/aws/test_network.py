import pytest
from botocore import xform_name

from bootmedic.core.model.cloud import AddressList, Gateway, Route, Rule, Target
from bootmedic.core.platforms.aws import network
from tests.core.platforms.aws.asking import answer, opened, survey
from tests.lab.aws import rule

pytestmark = pytest.mark.slow


def test_the_installers_network(account):
    facts = survey()
    assert {s.id: s.cidrs for s in facts.subnets}[account.private_subnet] == ("192.0.2.16/28",)
    assert facts.gateways == (Gateway(account.gateway, account.vpc),)
    routes = {subnet: table.routes for table in facts.route_tables for subnet in table.subnets}
    assert routes[account.public_subnet] == (
        Route(Target.LOCAL, "local", "192.0.2.0/24"),
        Route(Target.INTERNET, account.gateway, "0.0.0.0/0"),
    )
    assert Route(Target.NAT, account.nat, "0.0.0.0/0") in routes[account.private_subnet]
    assert [table.subnets for table in facts.route_tables if table.main] == [()]
    (acl,) = facts.acls
    assert account.public_subnet in acl.subnets
    assert acl.rules[0] == Rule(False, "all", cidr="0.0.0.0/0", number=100)
    account.ec2.detach_internet_gateway(InternetGatewayId=account.gateway, VpcId=account.vpc)
    assert survey().gateways == ()


def test_groups_that_matter_with_every_kind_of_peer(account):
    offices = account.ec2.create_managed_prefix_list(
        PrefixListName="offices",
        AddressFamily="IPv4",
        MaxEntries=2,
        Entries=[{"Cidr": "198.51.100.0/24"}],
    )["PrefixList"]["PrefixListId"]
    peer = account.group("peer", tags={})
    account.group("unrelated", tags={})
    everything = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "192.0.2.0/24", "Description": "x"}]}
    rules = rule(22, peer), rule(23, offices), rule(24, "2001:db8::/32"), everything
    extra = account.group("extra", *rules, tags={})
    account.launch("master-0", "192.0.2.20", groups=[extra])
    facts = survey()
    groups = {group.id: group for group in facts.groups}
    owned = {name: group.own for name, group in groups.items()}
    assert owned == {account.master_group: True, extra: False, peer: False}
    assert set(groups[extra].rules) == {
        Rule(False, "tcp", 22, 22, group=peer),
        Rule(False, "tcp", 23, 23, address_list=offices),
        Rule(False, "tcp", 24, 24, cidr="2001:db8::/32"),
        Rule(False, "all", cidr="192.0.2.0/24", description="x"),
        Rule(True, "all", cidr="0.0.0.0/0"),
    }
    assert facts.address_lists == (AddressList(offices, ("198.51.100.0/24",)),)


def test_every_list_is_paged(account):
    account.launch("master-0", "192.0.2.20")
    whole, cloud = survey(), opened()
    for kind in ("Vpcs", "Subnets", "SecurityGroups", "RouteTables", "NetworkAcls", "Instances"):

        def last_page_holds_all(asked, kind=kind):
            token = asked.pop("NextToken", "")
            if len(token) < 2:
                return {"NextToken": token + "x"}
            return getattr(account.ec2, xform_name(f"Describe{kind}"))(**asked)

        answer(cloud, "ec2", f"Describe{kind}", last_page_holds_all)
    assert survey(cloud) == whole


@pytest.mark.parametrize(
    ("reply", "why"), [({"NextToken": "same"}, "never end"), ({"NetworkAcls": [{}]}, "lacks")]
)
def test_a_senseless_answer_costs_only_its_part(account, reply, why):
    cloud = opened()
    answer(cloud, "ec2", "DescribeNetworkAcls", lambda asked: reply)
    facts = survey(cloud)
    (gap,) = facts.gaps
    assert (facts.acls, gap.what, len(facts.subnets)) == (None, "network ACLs", 3)
    assert why in gap.why


@pytest.mark.parametrize(
    ("fields", "kind", "target"),
    [
        ({"GatewayId": "vgw-1"}, Target.OTHER, "vgw-1"),
        ({"GatewayId": "vpce-1"}, Target.OTHER, "vpce-1"),
        ({"TransitGatewayId": "tgw-1"}, Target.OTHER, "tgw-1"),
        ({"EgressOnlyInternetGatewayId": "eigw-1"}, Target.NAT, "eigw-1"),
        ({"NetworkInterfaceId": "eni-1", "InstanceId": "i-1"}, Target.NAT, "i-1"),
        ({"GatewayId": "igw-1"}, Target.INTERNET, "igw-1"),
    ],
)
def test_routes(fields, kind, target):
    route = {"DestinationIpv6CidrBlock": "::/0", "State": "blackhole", **fields}
    left = {"SubnetId": "subnet-1", "AssociationState": {"State": "disassociated"}}
    table = network.route_table(
        {"RouteTableId": "rtb-1", "VpcId": "vpc-1", "Routes": [route], "Associations": [left]}
    )
    assert (table.routes, table.subnets) == ((Route(kind, target, "::/0", blackhole=True),), ())


def test_acl_entries_are_ordered_and_keep_their_defaults():
    def entry(number, action, protocol, **rest):
        fields = {"RuleNumber": number, "RuleAction": action, "Protocol": protocol}
        return {"Egress": False, **fields, **rest}

    entries = [
        entry(32768, "deny", "-1", Ipv6CidrBlock="::/0"),
        entry(32767, "deny", "-1", CidrBlock="0.0.0.0/0"),
        entry(200, "allow", "1", CidrBlock="0.0.0.0/0", IcmpTypeCode={"Type": 8, "Code": -1}),
        entry(90, "deny", "6", CidrBlock="0.0.0.0/0", PortRange={"From": 20, "To": 22}),
    ]
    assert network.acl({"NetworkAclId": "acl-1", "Entries": entries}).rules == (
        Rule(False, "tcp", 20, 22, "0.0.0.0/0", allow=False, number=90),
        Rule(False, "icmp", cidr="0.0.0.0/0", number=200),
        Rule(False, "all", cidr="0.0.0.0/0", allow=False, number=32767),
        Rule(False, "all", cidr="::/0", allow=False, number=32768),
    )


@pytest.mark.parametrize(("mode", "block"), [("off", ""), ("block-ingress", "block-ingress")])
def test_a_subnet_tells_of_block_public_access(mode, block):
    states = {"BlockPublicAccessStates": {"InternetGatewayBlockMode": mode}}
    assert network.subnet({"SubnetId": "s", "VpcId": "v", **states}).public_block == block
