"""The journal without SSH, from the real systemd-journal-gatewayd."""

from pathlib import Path

import pytest

from bootmedic.core.practice.pki import CertKey
from tests.lab.host import SYSTEMD
from tests.support.cluster_files import KUBEADMIN_PASSWORD, REGISTRY_TOKEN, b64

pytestmark = pytest.mark.skipif(
    not Path(SYSTEMD, "systemd-journal-gatewayd").exists(), reason="needs systemd-journal-remote"
)
PROOF = ("sshd", "-R not supported here")


def break_sshd(site, *entries, signer=None, **config):
    site.cluster(masters=1, **{"version": "4.22.0", **config}).bootstrap.replace_sshd_on_disk()
    if entries:
        pair = CertKey.issue("CN=journal-gatewayd", signer) if signer else site.files.journal_pair
        site.bootstrap.start_gateway(entries, pair, site.files.root_ca)


@pytest.mark.parametrize("earlier", [0, 500])
def test_the_journal_proves_that_sshd_was_replaced(site, earlier):
    break_sshd(
        site, *[("sshd", "Accepted publickey")] * earlier, PROOF, *[("bootkube", "busy")] * 300
    )

    seen = site.diagnose()

    assert seen.states == {"bootstrap": "reset", "master-0": "no-route"}
    assert seen.causes == ["sshd-replaced"]
    assert (
        seen.finding("sshd-replaced")
        .evidence[0]
        .text.endswith("bootstrap sshd[7]: -R not supported here")
    )


def test_the_journal_is_read_through_a_jump(site):
    break_sshd(site, PROOF, public=None)
    site.bastion()

    assert site.diagnose(jump="core@203.0.113.5").causes == ["sshd-replaced"]


@pytest.mark.parametrize(("version", "suspected"), [("4.19.0", True), ("4.18.9", False)])
def test_with_the_gateway_closed_it_is_only_suspected(site, version, suspected):
    break_sshd(site, version=version)
    site.bootstrap.filter("tcp dport 19531 drop")

    seen = site.diagnose()

    assert seen.causes == ["ssh-reset"]
    assert [f.severity for f in seen.diagnosis.findings if f.id == "sshd-replaced"] == [
        "problem"
    ] * suspected


def test_a_gateway_of_another_cluster_is_not_believed(site):
    break_sshd(site, PROOF, signer=CertKey.issue("CN=root-ca"))

    seen = site.diagnose()

    assert seen.causes == ["ssh-reset"]
    assert "not this cluster's" in seen.snapshot.journal.detail


def test_a_line_from_before_sshd_was_restarted_proves_nothing(site):
    break_sshd(site, PROOF, ("sshd", "Server listening on 0.0.0.0 port 22."))

    assert site.diagnose().causes == ["ssh-reset"]


def test_journal_lines_are_redacted(site):
    secrets = f"x {KUBEADMIN_PASSWORD} {b64('..' + b64('me:' + REGISTRY_TOKEN))} \x1b[31mred"
    break_sshd(site, ("sshd", secrets), version="4.18.0")

    evidence = site.diagnose().finding("ssh-reset").evidence[-1].text

    assert evidence.endswith("sshd[7]: x [redacted] [redacted] red")


def test_a_message_of_over_4_kb_still_counts(site):
    break_sshd(site, ("sshd", f"-R not supported here {'and so on ' * 500}"))

    seen = site.diagnose()

    assert seen.causes == ["sshd-replaced"]
    assert len(seen.finding("sshd-replaced").evidence[0].text) == 1001
