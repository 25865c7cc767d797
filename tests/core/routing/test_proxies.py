"""Through real proxies: tinyproxy for HTTP CONNECT, microsocks for SOCKS5."""

import shutil

import pytest

from bootmedic.core.errors import UnusableInput
from bootmedic.core.net.proxy_spec import Proxy, parse_proxy
from tests.support.typist import Typist

KINDS = pytest.mark.parametrize("scheme", ["http", "socks5"])


def start_proxy(site, scheme, password=None, settings=""):
    program = "tinyproxy" if scheme == "http" else "microsocks"
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    host = site.bastion()
    if scheme == "http":
        login = f"BasicAuth me {password}" if password else ""
        (host.root / "proxy.conf").write_text(f"Port 3128\n{login}\n{settings}\n")
        arguments = ["-d", "-c", host.root / "proxy.conf"]
    else:
        arguments = ["-p", "3128", *(["-u", "me", "-P", password] if password else [])]
    host.namespace.spawn(program, *arguments, log=host.root / "proxy.log")
    host.wait_for_port(3128)
    return f"{scheme}://{'me@' if password else ''}203.0.113.5:3128"


@KINDS
def test_hosts_are_reached_through_a_proxy_that_asks_once(site, scheme):
    site.cluster(masters=2, public=None).masters[1].drop_packets()
    user = Typist("sesame")

    seen = site.diagnose(proxy=start_proxy(site, scheme, "sesame"), prompter=user)

    assert [seen.states[f"master-{n}"] for n in (0, 1)] == ["ok", "timeout"]
    assert seen.routes["master-0"] == ["the proxy"]
    assert user.labels == ["Password"]


def test_a_jump_host_is_reached_through_the_proxy(site):
    site.describe()
    site.host("inner-jump", "192.0.2.6", "198.51.100.6")
    site.node("master-0", "198.51.100.20")

    seen = site.diagnose(proxy=start_proxy(site, "socks5"), jump="core@192.0.2.6")

    assert (seen.states["master-0"], seen.routes["master-0"]) == ("ok", ["the proxy", "192.0.2.6"])


def test_a_closed_port_behind_a_socks_proxy_is_refused(site):
    site.cluster(masters=0, public=None).bootstrap.stop_sshd()

    assert site.diagnose(proxy=start_proxy(site, "socks5")).states["bootstrap"] == "refused"


@KINDS
def test_a_wrong_password_blames_the_proxy(site, scheme, monkeypatch):
    site.cluster(masters=1, public=None)
    monkeypatch.setenv("BOOTMEDIC_PROXY_PASSWORD", "wrong")

    seen = site.diagnose(proxy=start_proxy(site, scheme, "sesame"))

    assert seen.causes == ["proxy-failed"]
    assert "the right password for me" in seen.best("bootstrap").detail


def test_a_proxy_that_allows_only_https_is_named(site):
    site.cluster(masters=1, public=None)

    seen = site.diagnose(proxy=start_proxy(site, "http", settings="ConnectPort 443"))

    assert seen.causes == ["proxy-failed"]
    assert "will not forward" in seen.finding("proxy-failed").title


@KINDS
@pytest.mark.parametrize(("port", "words"), [(22, "is not a"), (9, "connection refused")])
def test_something_that_is_no_proxy_is_named(site, scheme, port, words):
    site.cluster(masters=0, public=None).bastion()

    best = site.diagnose(proxy=f"{scheme}://203.0.113.5:{port}").best("bootstrap")

    assert (best.state, best.failed_hop) == ("no-route", "the proxy")
    assert words in best.detail


@pytest.mark.parametrize(
    ("text", "proxy"),
    [
        (" ", None),
        ("proxy.example.com:8080", Proxy("http", "proxy.example.com", 8080)),
        ("SOCKS5h://corp%5Cme@[2001:db8::1]/", Proxy("socks5", "2001:db8::1", 1080, "corp\\me")),
    ],
)
def test_spellings(text, proxy):
    assert parse_proxy(text) == proxy


@pytest.mark.parametrize(
    "text", ["http://me:sesame@example.com", "ftp://sesame.example.com", "http://me:sesame", "a b"]
)
def test_a_bad_address_is_refused_without_repeating_it(text):
    with pytest.raises(UnusableInput) as error:
        parse_proxy(text)
    assert "sesame" not in str(error.value)
