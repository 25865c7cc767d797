import pytest

from bootmedic.core.practice.pki import CertKey

API = "api.demo.example.com"


def serve(site, address, status):
    host, pair = site.host("balancer", address), CertKey.issue("CN=anything")
    (host.root / "pair.pem").write_bytes(pair.certificate_pem + pair.key_pem)
    (host.root / "reply").write_text(f"HTTP/1.1 {status} x\r\nContent-Length: 0\r\n\r\n")
    listen = f"OPENSSL-LISTEN:6443,fork,cert={host.root}/pair.pem,verify=0"
    host.namespace.spawn("socat", listen, f"SYSTEM:read x; cat {host.root}/reply", log=host.log)
    host.wait_for_port(6443)


@pytest.mark.parametrize(("status", "label"), [(200, "Up"), (403, "Up"), (500, "Not ready")])
def test_only_the_api_is_expected_during_bootstrap(site, status, label):
    site.cluster(masters=1)
    serve(site, "203.0.113.250", status)
    site.lab.set_dns({API: ["203.0.113.250"]})
    for host in (site.bootstrap, *site.masters):
        (host.root / "hosts").write_text(f"203.0.113.250 {API} api-int.demo.example.com\n")

    seen = site.diagnose()

    assert [endpoint.label for endpoint in seen.snapshot.endpoints] == [
        label,
        "Not expected",
        "Not expected",
    ]
    assert seen.ids == []


def test_an_api_without_a_name_is_a_problem_and_no_cause(site):
    seen = site.cluster(masters=1).diagnose()

    assert (seen.finding("api-unreachable").area, seen.causes) == ("dns", [])


def test_ingress_is_expected_once_the_install_is_complete(site):
    site.cluster(masters=1).files.log("info", "Install complete!")

    assert "ingress-unreachable" in site.diagnose().ids


def test_an_internal_api_is_checked_through_the_jump_host(site):
    site.cluster(masters=1, public=None, publish="Internal")
    serve(site, "192.0.2.250", 200)
    (site.bastion().root / "hosts").write_text(f"192.0.2.250 {API}\n")

    api = site.diagnose(jump="core@203.0.113.5").snapshot.endpoints[0]

    assert (api.label, api.seen_from) == ("Up", "203.0.113.5")
