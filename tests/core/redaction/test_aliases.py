import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.redaction.aliases import Aliases, Identifiers

SITE = Identifiers(
    cluster="zebra",
    domain="zebra.wonka.example.com",
    infra_id="zebra-x7k2p",
    hosts=("nycdb1.wonka.example.com", "master-0", "quay.io", "toms-laptop"),
    addresses=("192.0.2.5", "2001:db8::5"),
    users=("tom", "core", "mark"),
    accounts=("123456789012",),
    paths=("/home/tom/customers/slugworth/run7", r"D:\clients\prodnose\x"),
    others=("0b5f8a52-91c3-4d7e-a2f6-3c1d9e8b7a60",),
    words=("Acme", "Müller AG", "4711", "İzmir"),
)
VALUES = ["zebra", "zebra-x7k2p", "nycdb1", "tom", "toms-laptop", "acme", "müller ag", "192.0.2.5"]
ALIASES = Aliases(SITE, seed=1)


def leaks(text, aliases=ALIASES):
    return set(aliases.leaks([text.encode()]))


@pytest.mark.parametrize(
    ("line", "gone"),
    [
        ("https://API-int.Zebra.wonka.example.com:6443", "zebra|wonka|example.com"),
        ("etcd-zebra-x7k2p-master-0_openshift-etcd.log", "zebra|x7k2p"),
        ("AcmeBank_VPC İZMIR", "acme|zmir"),
        (r"M\u00dcLLER AG, m%C3%BCller+ag, MÜLLER AG", "ller"),
        (r"a\nzebra %2Fzebra \u003czebra zebra\x2dx7k2p", "zebra|x7k2p"),
        ("\x1b[1;31mzebra\x1b[0m", "zebra"),
        (r"CORP\tom C:\Users\tom", "tom"),
        ("/home/tom/customers/slugworth/run7/auth and run7", "tom|slugworth|run7"),
        (r'"D:\\clients\\prodnose\\x"', "prodnose"),
        ("/home/veruca/.ssh /Users/violet", "veruca|violet"),
        ("mail v.salt@nuts.example.org via squid-nyc.example.net", "salt|nuts|nyc"),
        ("HTTPS_PROXY=http://[redacted]@squid01:3128", "squid"),
        ("arn:aws:iam::210987654321:role/x", "210987654321"),
        ("210987654321.dkr.ecr.us-east-1.amazonaws.com", "210987654321"),
        ('"OwnerId": "210987654321"', "210987654321"),
        (
            "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/salt-rg/x",
            "2222-3333|salt",
        ),
        ("projects/salt-4242/zones sa@salt-4242.iam.gserviceaccount.com", "salt"),
        ("id=0B5F8A52-91C3-4D7E-A2F6-3C1D9E8B7A60", "0b5f8a52"),
    ],
)
def test_real_values_go(line, gone):
    cleaned = ALIASES.text(line)

    assert not re.search(gone, cleaned, re.IGNORECASE)
    assert not leaks(cleaned)


@pytest.mark.parametrize(
    "line",
    [
        "quay.io/openshift-release-dev/ocp-release registry.redhat.io api.openshift.com",
        r"node-role.kubernetes.io/master k8s.io/client-go \nquay.io %2Fquay.io",
        "ec2.us-east-1.amazonaws.com kubernetes.default.svc.cluster.local",
        "core@master-0 /var/home/core custom atomic tomorrow zebras",
        "bootkube.sh main.go:12 net.ipv4.ip_forward root.ca.crt /etc/rc.local",
        "sha256:ab4711cd",
    ],
)
def test_what_is_everybodys_stays(line):
    assert ALIASES.text(line) == line


def test_a_name_stays_under_its_domain():
    domain, base = ALIASES.text(SITE.domain), ALIASES.text("wonka.example.com")

    assert domain == f"{ALIASES.text('zebra')}.{base}"
    assert ALIASES.text(f"api-int.{SITE.domain}") == f"api-int.{domain}"
    assert ALIASES.text("nycdb1.wonka.example.com") == f"{ALIASES.text('nycdb1')}.{base}"


@pytest.mark.parametrize("name", ["ocp", "test", "api", "openshift", "cluster", "a"])
def test_a_common_cluster_name_goes_only_where_it_is_the_clusters(name):
    site = Identifiers(name, f"{name}.example.com", f"{name}-x7k2p", users=("root", "admin"))
    aliases = Aliases(site, seed=1)
    alias = aliases.record(Cluster(DirectoryKind.AGENT, name)).name
    prose = f"{name} failed: openshift-install cannot test a cluster api as root or admin"

    assert name not in alias
    assert aliases.text(prose) == prose
    assert not leaks(prose, aliases)
    assert aliases.text(f"api.{name}.example.com").startswith(f"api.{alias}.")
    assert aliases.text(f'"clusterName":"{name}"') == f'"clusterName":"{alias}"'
    assert "x7k2p" not in aliases.text(f"{name}-x7k2p-master-0")


def test_a_common_user_name_goes_only_where_it_is_a_users():
    aliases = Aliases(Identifiers(users=("key",)), seed=1)

    cleaned = aliases.text("no key: key@bastion /home/key publickey for key from")

    assert cleaned == "no key: {0}@bastion /home/{0} publickey for {0} from".format(
        aliases.mapping()["key"]
    )


def test_words_that_the_layout_needs_are_refused():
    aliases = Aliases(Identifiers(words=("Bootstrap", "null", "", "  ")))

    assert aliases.refused_words == ("bootstrap", "null")
    assert aliases.text("bootstrap/journals null") == "bootstrap/journals null"


def test_leaks_names_kinds_and_no_values():
    text = "ZEBRA nycdb1 tom xAcmex ip-192-0-2-5 example.com 123456789012"
    kinds = {"cluster name", "host name", "user name", "your own word", "address", "domain"}

    assert leaks(text) == {*kinds, "account"}


def test_an_earlier_map_is_continued():
    text = "zebra.wonka.example.com 198.51.100.7 52:54:00:12:34:56 x1y.example.org acme 2001:db8::9"
    first = Aliases(SITE)
    cleaned = first.text(text)
    second = Aliases(replace(SITE, words=("aardvark", "acme")), first.mapping())

    assert second.text(text) == cleaned
    assert second.text("198.51.100.8") == first.text("198.51.100.8")
    assert Aliases(SITE).text(text) != cleaned


def test_a_damaged_map_cannot_leak_or_break_lines():
    aliases = Aliases(SITE, {"zebra": "my-acme", "tom": 'a"\nb', "192.0.2.5": "::1"})

    assert re.fullmatch(r"cluster-\w+ user-\w+ [\d.]+", aliases.text("zebra tom 192.0.2.5"))


def test_threads_agree():
    aliases = Aliases(SITE)
    text = " ".join(f"h{n}xq.example.org 52:54:00:00:00:{n:02x}" for n in range(200))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(aliases.text, [text] * 4))) == 1


@pytest.mark.parametrize("host", ["nycdb1", "ip-192-0-2-5", "master-0", "ag"])
def test_a_journal_is_cleaned_as_its_lines_would_be(host):
    said = f"on {host} {host} Müller {host} at 192.0.2.5 \n".encode()
    stamp = b"Jan 02 03:04:05 "

    (cleaned,) = ALIASES.clean([stamp + host.encode() + b" " + said])

    assert cleaned == stamp + b"".join(ALIASES.clean([host.encode() + b" " + said]))


@given(
    st.lists(
        st.tuples(
            st.sampled_from(VALUES),
            st.sampled_from([str, str.upper, str.title, quote, json.dumps]),
            st.text(' \n\t"\\/<>=,:é', min_size=1, max_size=3),
        )
    )
)
def test_planted_values_go_and_json_stays_valid(planted):
    text = "".join(spell(value) + gap for value, spell, gap in planted)
    document = json.dumps({"text": text, "account": 123456789012, "word": 4711}, indent=1)

    cleaned = ALIASES.text(document)

    assert cleaned.count("\n") == document.count("\n")
    assert not re.search(r"zebra|nycdb|tom|acme|ller|192\.0\.2\.5", cleaned, re.IGNORECASE)
    assert json.loads(cleaned)["account"] != 123456789012
    assert not leaks(cleaned)


@given(st.lists(st.text(max_size=8), max_size=4), st.text(max_size=20))
def test_any_words_leave_lines_and_json_whole(words, text):
    aliases = Aliases(Identifiers(words=tuple(words)), seed=1)
    document = json.dumps([text, *words, True, None], ensure_ascii=len(text) % 2, indent=1)

    cleaned = aliases.text(document)

    assert len(json.loads(cleaned)) == len(words) + 3
    assert cleaned.count("\n") == document.count("\n")


@given(st.lists(st.binary(max_size=6) | st.sampled_from([b"\n", *map(str.encode, VALUES)])))
def test_any_bytes_keep_their_lines(pieces):
    block = b"".join(pieces)

    cleaned = b"".join(ALIASES.clean([block]))

    assert cleaned.count(b"\n") == block.count(b"\n")
    assert not list(ALIASES.leaks([cleaned]))


@given(st.sets(st.sampled_from([*VALUES, "host", "word", "user", "example", "b", "domain"])))
def test_no_alias_is_shared_or_holds_a_real_value(words):
    mapping = Aliases(replace(SITE, words=tuple(sorted(words))), seed=len(words)).mapping()

    assert len(set(mapping.values())) == len(mapping)
    assert not [(real, alias) for real in mapping for alias in mapping.values() if real in alias]


@pytest.mark.parametrize(
    "name",
    ["46082950-6666-4786-8019-675917472363", "00240682-6336-4720-9e02-e08045596128", "3mcorp"],
)
@pytest.mark.parametrize("line", ["id {}", "job-1-2-3-{}", "192-0-2-5-{}"])
def test_a_name_that_starts_like_an_address_is_not_taken_for_one(name, line):
    aliases = Aliases(replace(SITE, others=(name,)), seed=1)

    cleaned = aliases.text(line.format(name))

    assert name not in cleaned
    assert leaks(cleaned, aliases) == set()
