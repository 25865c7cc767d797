"""The lookup service is a TLS server in the lab."""

import pytest

from bootmedic.core.practice.pki import CertKey
from bootmedic.core.routing.source_address import LOOKUP_SERVICE
from tests.lab.network import LAPTOP


@pytest.fixture
def authority(site):
    site.cluster(masters=0)
    host, root = site.bastion(), CertKey.issue("CN=root")
    pair = CertKey.issue(f"CN={LOOKUP_SERVICE}", root)
    (host.root / "pair.pem").write_bytes(pair.certificate_pem + pair.key_pem)
    (host.root / "answer").write_text(
        "read _; printf 'HTTP/1.0 200 OK\\r\\n\\r\\n%s\\n' $SOCAT_PEERADDR; sleep 0.2"
    )
    listen = f"OPENSSL-LISTEN:443,fork,verify=0,cert={host.root}/pair.pem"
    host.namespace.spawn(
        "socat", "-v", listen, f"EXEC:sh {host.root}/answer", log=host.root / "web.log"
    )
    host.wait_for_port(443)
    site.lab.set_dns({LOOKUP_SERVICE: ["203.0.113.5"]})
    (site.home / "ca.pem").write_bytes(root.certificate_pem)
    return site.home / "ca.pem"


def test_the_address_is_looked_up_only_on_request(site, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))

    assert site.diagnose().snapshot.source_ip is None
    assert site.diagnose(lookup_ip=True).snapshot.source_ip == LAPTOP


def test_an_untrusted_answer_is_not_used_and_stops_nothing(site, authority):
    seen = site.diagnose(lookup_ip=True)

    assert (seen.snapshot.source_ip, seen.states["bootstrap"]) == (None, "ok")
    assert "could not tell" in seen.snapshot.warnings[0].detail
