"""The evaluator against a plain model that tries one packet at a time."""

import ipaddress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from bootmedic.core.diagnosis.network_paths import paths_to
from bootmedic.core.model.cloud import Group, Route, Rule, Target
from tests.support.cloud_snapshots import changed, healthy, snapshot_of, with_interface

CIDRS = [
    "0.0.0.0/0",
    "198.51.100.0/24",
    "198.51.100.0/29",
    "198.51.100.7/32",
    "203.0.113.0/24",
    "192.0.2.0/24",
    "::/0",
]
SOURCES = ["198.51.100.7", "198.51.100.6", "198.51.100.200", "203.0.113.99"]
PORTS = [0, 21, 22, 23, 1023, 1024, 32768, 65535]

cidrs, sources = st.sampled_from(CIDRS), st.sampled_from(SOURCES)
rules = st.builds(
    lambda outbound, protocol, ports, cidr, allow: Rule(
        outbound, protocol, *sorted(ports), cidr, allow=allow
    ),
    st.booleans(),
    st.sampled_from(["tcp", "all", "udp"]),
    st.tuples(st.sampled_from(PORTS), st.sampled_from(PORTS)),
    cidrs,
    st.sampled_from([True, True, False]),
)
group_rules = st.lists(rules.map(lambda rule: replace(rule, allow=True)), max_size=6)
acl_rules = st.lists(rules, max_size=8).map(
    lambda some: [replace(r, number=n) for n, r in enumerate(some)]
)
routes = st.lists(
    st.builds(
        Route,
        st.sampled_from([Target.INTERNET, Target.NAT]),
        st.just("t"),
        cidrs,
        st.none(),
        st.booleans(),
    ),
    max_size=4,
    unique_by=lambda route: route.cidr,
)
thorough = settings(max_examples=200)


def passages(source, groups=None, acl=None, table=None):
    facts = healthy()
    if groups is not None:
        made = tuple(Group(f"sg-{n}", rules=tuple(some)) for n, some in enumerate(groups))
        facts = with_interface(replace(facts, groups=made), groups=tuple(g.id for g in made))
    if acl is not None:
        facts = changed(facts, "acls", rules=tuple(acl))
    if table is not None:
        facts = changed(facts, "route_tables", 1, routes=tuple(table))
    (path,) = paths_to(snapshot_of(facts, source_ip=source), "bootstrap")
    return {step.gate: step.passage for step in path.steps}


def inside(source, cidr):
    return ipaddress.ip_address(source) in ipaddress.ip_network(cidr)


def matches(rule, outbound, source, port):
    ports = range(65536) if rule.protocol == "all" else range(rule.first_port, rule.last_port + 1)
    return (
        rule.outbound == outbound
        and rule.protocol != "udp"
        and port in ports
        and inside(source, rule.cidr)
    )


@thorough
@given(group_rules, sources, st.randoms(), st.integers(0, 6))
def test_groups_are_a_union_in_any_order(some, source, random, cut):
    admitted = any(matches(rule, False, source, 22) for rule in some)
    random.shuffle(some)

    found = passages(source, groups=[some[:cut], some[cut:]])["security-groups"]

    assert found == ("passed" if admitted else "blocked")


@thorough
@given(st.lists(st.tuples(rules, st.integers(0, 3)), max_size=8), sources, st.integers(0, 8))
def test_groups_go_by_priority_and_a_denial_wins_a_tie(numbered, source, cut):
    some = [replace(rule, number=number) for rule, number in numbered]
    matching = [rule for rule in some if matches(rule, False, source, 22)]
    first = [rule for rule in matching if rule.number == min(r.number for r in matching)]
    admitted = first and all(rule.allow for rule in first)

    found = passages(source, groups=[some[:cut], some[cut:]])["security-groups"]

    assert found == ("passed" if admitted else "blocked")


@thorough
@given(acl_rules, sources, st.randoms())
def test_an_acl_goes_by_number_and_must_pass_the_replies(acl, source, random):
    def allowed(outbound, port):
        return next((r.allow for r in acl if matches(r, outbound, source, port)), False)

    replies = {allowed(True, port) for port in (1024, 1025, 32767, 32768, 32769, 65534, 65535)}
    expected = "passed" if replies == {True} else "unknown"
    if not allowed(False, 22) or replies == {False}:
        expected = "blocked"

    assert passages(source, acl=random.sample(acl, len(acl)))["network-acl"] == expected


@thorough
@given(routes, sources)
def test_the_longest_prefix_decides(table, source):
    fitting = [route for route in table if inside(source, route.cidr)]
    route = max(fitting, key=lambda r: int(r.cidr.partition("/")[2]), default=None)
    leads_out = route and route.kind is Target.INTERNET and not route.blackhole

    assert passages(source, table=table)["route-table"] == ("passed" if leads_out else "blocked")


@thorough
@given(acl_rules, acl_rules, routes)
def test_what_is_said_of_an_unknown_sender_holds_for_every_sender(some, acl, table):
    said = passages(None, [some], acl, table)

    for source in SOURCES:
        for gate, passage in passages(source, [some], acl, table).items():
            assert said[gate] in (passage, "unknown")
