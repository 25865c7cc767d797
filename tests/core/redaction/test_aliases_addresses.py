import re
from ipaddress import ip_address, ip_network
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.redaction.aliases import Aliases, Identifiers

ALIASES = Aliases(Identifiers(addresses=("192.0.2.5", "2001:db8::5")), seed=1)
RANGES = ["10.0.0.0/8", "192.168.0.0/16", "172.16.0.0/12", "198.51.100.0/22", "2001:db8::/32"]


@pytest.mark.parametrize(
    "form",
    [
        "dial tcp {dotted}:22: timeout",
        "ip-{dashed}.ec2.internal",
        "ec2-{dashed}.compute-1.amazonaws.com",
        "{reverse}.",
        r"a\n{dotted}, %2F{dotted}/24 {dotted}-{dotted}.",
        "control-plane/{dotted}/journals",
    ],
)
@pytest.mark.parametrize("address", ["192.0.2.5", "203.0.113.9"], ids=["known", "unknown"])
def test_every_spelling_gets_the_same_alias(form, address):
    def spelt(ip):
        reverse = ip_address(ip).reverse_pointer
        return form.format(dotted=ip, dashed=ip.replace(".", "-"), reverse=reverse)

    assert ALIASES.text(address) != address
    assert ALIASES.text(spelt(address)) == spelt(ALIASES.text(address))


def test_a_known_address_is_found_among_other_numbers():
    alias = ALIASES.text("192.0.2.5")

    assert ALIASES.text("192.0.2.5.443") == f"{alias}.443"
    assert ALIASES.text("master-0-192-0-2-5") == f"master-0-{alias.replace('.', '-')}"


def test_ipv6_spellings():
    real, alias = ip_address("2001:db8::5"), ip_address(ALIASES.text("2001:db8::5"))

    assert alias != real
    assert ALIASES.text(f"[{real.exploded.upper()}]:22 {real}: x") == f"[{alias}]:22 {alias}: x"
    assert ALIASES.text(real.reverse_pointer) == alias.reverse_pointer
    assert ALIASES.text("2001-db8--5") == str(alias).replace(":", "-")


@pytest.mark.parametrize(
    "line",
    [
        "127.0.0.1 0.0.0.0/0 169.254.169.254 224.0.0.251 255.255.255.0 128.0.0.0 172.30.0.10",
        "::1 ::/0 fe80::1 ff02::2 2000::/3 10.0.0.0/8 std::bad_alloc",
        "4.18.5 v1.2.3.4 version 1.2.3.4 2.4.6.1-3.el9 1.3.6.1.4.1 418.94.202501221327-0",
        "03:04:05.123 2026-10-12-10-30-45 26-10-12-10-30-45 25/Dec/2026:11:00:12",
        "ff:ff:ff:ff:ff:ff 00:00:00:00:00:00 MD5:52:54:00:12:34:56:78:9a:bc:de",
    ],
)
def test_what_names_no_machine_stays(line):
    assert ALIASES.text(line) == line


def test_a_mac_goes_even_from_a_link_local_address():
    colons, dashes, link_local = ALIASES.text(
        "mac:52:54:00:AB:34:56 52-54-00-ab-34-56 fe80::5054:ff:feab:3456"
    ).split()

    assert re.fullmatch("mac:02(:[0-9a-f]{2}){5}", colons)
    assert dashes == colons[4:].replace(":", "-")
    assert ip_address(link_local).is_link_local
    assert ip_address(link_local).packed[-3:].hex(":") == colons[-8:]


@given(st.data(), st.sampled_from(RANGES))
def test_ranges_keep_their_members_and_overlaps(data, within):
    ips = [data.draw(st.ip_addresses(network=within)) for _ in range(2)]
    lengths = st.integers(4, ips[0].max_prefixlen)
    nets = [ip_network((ip, data.draw(lengths)), strict=False) for ip in ips]

    new_ips = [ip_address(ALIASES.text(str(ip))) for ip in ips]
    new_nets = [ip_network(ALIASES.text(str(net))) for net in nets]

    assert (ips[0] == ips[1]) == (new_ips[0] == new_ips[1])
    assert nets[0].overlaps(nets[1]) == new_nets[0].overlaps(new_nets[1])
    assert [ip in n for ip in ips for n in nets] == [ip in n for ip in new_ips for n in new_nets]


@pytest.mark.parametrize("address", ["2001:db8::5", "2001:db8::77", "52:54:00:ab:cd:ef"])
@pytest.mark.parametrize("form", ["data:,server {} iburst", "https://[{}]:6443/"])
def test_an_address_in_a_url_gets_the_same_alias(address, form):
    alias = ALIASES.text(address)

    assert alias != address
    assert ALIASES.text(quote(form.format(address))) == quote(form.format(alias))
