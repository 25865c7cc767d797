"""Reading the agent's API, and joining its hosts to those of the files."""

import json

import pytest

from bootmedic.core.model.agent import AgentReport, ApiState
from bootmedic.core.sources.agent_answer import read_clusters
from bootmedic.core.sources.hosts.registered import with_registered
from bootmedic.core.sources.hosts.roster import roster
from tests.support import agent_api as api
from tests.support import install_dirs as d
from tests.support.agent_installs import THREE, entry, install


@pytest.fixture
def directory(tmp_path):
    d.write(tmp_path, install())
    return d.read(tmp_path)


def read(directory, document):
    body = document if isinstance(document, bytes) else json.dumps(document).encode()
    return read_clusters(AgentReport("rendezvous"), body, directory.cluster)


def joined(tmp_path, listed, **files):
    d.write(tmp_path, install(**files))
    directory = d.read(tmp_path)
    cluster, report = directory.cluster, read(directory, [api.cluster(listed)])
    known = roster(cluster, directory.progress, directory.hosts, ())
    return {
        host.name: (host.role, *(each.address for each in host.addresses))
        for host in with_registered(cluster, directory.agent_config, known, report.hosts)
    }


def test_only_named_fields_are_kept(directory):
    report = read(directory, [api.cluster([api.host(0)])])
    assert report.state is ApiState.ANSWERED
    assert report.hosts[0].macs == (api.mac(0),)
    assert "sesame" not in repr(report)


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1/8",
        "169.254.169.254/16",
        "0.0.0.0/0",
        "224.0.0.18/32",
        "255.255.255.255/32",
        "::1/128",
        "fe80::1/64",
        "::ffff:127.0.0.1/128",
        "2001:db8::1%eno1/64",
        "host.example.com",
        "-oProxyCommand=id",
    ],
)
def test_an_address_that_is_no_hosts_is_dropped(directory, address):
    host = api.host(1, addresses=[address, "203.0.113.21/24", "192.0.2.21/24"])
    assert read(directory, [api.cluster([host])]).hosts[0].addresses == (
        "192.0.2.21",
        "203.0.113.21",
    )


@pytest.mark.parametrize(
    ("document", "state"),
    [
        (b"<html>", ApiState.UNKNOWN),
        (b"[" * 100_000, ApiState.UNKNOWN),
        (b"\xff\xfe\xfd", ApiState.UNKNOWN),
        ({"code": 500}, ApiState.UNKNOWN),
        ([7], ApiState.UNKNOWN),
        ([], ApiState.NO_CLUSTER),
        ([api.cluster([api.host(0)], name="other")], ApiState.OTHER_CLUSTER),
        ([api.cluster([api.host(0)], base_dns_domain="b.example.com")], ApiState.OTHER_CLUSTER),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_answer_that_is_not_this_clusters_gives_no_hosts(directory, document, state):
    report = read(directory, document)
    assert (report.state, report.hosts, report.status) == (state, (), "")


@pytest.mark.parametrize(
    "junk",
    [None, 7, "{", '{"a": 1}', "[[1]]", [1], {"a": None}, "9" * 20_000],
    ids=lambda value: str(value)[:10],
)
def test_a_field_of_another_shape_costs_only_itself(directory, junk):
    for field in api.host(0):
        hosts = [api.host(0) | {field: junk}, api.host(1)]
        report = read(directory, [api.cluster(hosts, validations_info=junk, created_at=junk)])
        assert "192.0.2.21" in [a for host in report.hosts for a in host.addresses]


def test_dhcp_hosts_join_and_the_rendezvous_host_stays_one(tmp_path):
    assert joined(tmp_path, [api.host(n) for n in range(3)]) == {
        "master-1": ("master", "192.0.2.21"),
        "master-2": ("master", "192.0.2.22"),
        "rendezvous": ("master", "192.0.2.20"),
    }


def test_a_host_is_known_by_its_mac_name_or_address(tmp_path):
    static = d.declared("worker-c", "192.0.2.25", "worker")
    declared = [
        *THREE,
        entry(3, "worker-a", "worker"),
        d.declared("worker-b", role="worker"),
        static,
    ]
    listed = [
        api.host(3, name="localhost", role="worker"),
        api.host(4, name="worker-b.lab.example.com", role="worker"),
        api.host(5, name="dhcp-25", role="worker"),
    ]
    assert joined(tmp_path, listed, hosts=declared, workers=3) == {
        "rendezvous": ("master", "192.0.2.20"),
        "worker-a": ("worker", "192.0.2.23", "worker-a.demo.example.com"),
        "worker-b": ("worker", "192.0.2.24", "worker-b.demo.example.com"),
        "worker-c": ("worker", "192.0.2.25"),
    }


def test_a_real_name_replaces_a_guessed_one(tmp_path):
    listed = [api.host(3, name="rack4-u7.example.com", role="worker")]
    assert list(joined(tmp_path, listed, workers=2)) == ["rendezvous", "rack4-u7", "worker-0"]


def test_hosts_with_one_name_or_a_virtual_address_stay_apart(tmp_path):
    listed = [
        api.host(n, name=name, addresses=[f"192.0.2.{20 + n}/24", "192.0.2.5/32"])
        for n, name in enumerate(["twin", "twin", "twin", "localhost", "$(reboot)"])
    ]
    assert joined(tmp_path, listed, hosts=[]) == {
        "192.0.2.22": ("master", "192.0.2.22"),
        "192.0.2.23": ("master", "192.0.2.23"),
        "192.0.2.24": ("master", "192.0.2.24"),
        "rendezvous": ("master", "192.0.2.20"),
        "twin": ("master", "192.0.2.21"),
    }


@pytest.mark.parametrize(
    ("names", "header"),
    [
        (["Agent", "User", "Watcher"], ("Watcher-Authorization", "Watcher-0123456789")),
        (["Agent", "User"], ("Authorization", "User-0123456789")),
        (["Agent"], ("Authorization", "Agent-0123456789")),
        ([], None),
    ],
)
def test_the_weakest_token_is_used_and_all_are_secrets(tmp_path, names, header):
    tokens = {f"{name}AuthToken": f"{name}-0123456789" for name in names}
    d.write(tmp_path, install(tokens=tokens))
    directory = d.read(tmp_path)
    assert directory.credentials.agent_header == header
    assert set(tokens.values()) <= directory.credentials.secrets
    assert "0123456789" not in repr(directory)
