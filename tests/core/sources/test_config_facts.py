import json
from datetime import timedelta

import pytest

from bootmedic.core.model.codec import decode, encode
from bootmedic.core.model.config import ConfigFacts, InstallTimes, PullSecret
from bootmedic.core.practice.pki import CertKey
from bootmedic.core.sources.assets import Assets
from bootmedic.core.sources.config_facts import read_config_facts
from bootmedic.core.sources.files import Files
from bootmedic.core.sources.tree import FolderTree
from tests.support import install_dirs as dirs
from tests.support.cluster_files import b64

OVERRIDE = "spec:\n  useUnsupportedUnsafeNonHANonProductionUnstableEtcd: true\n"


@pytest.fixture
def facts(tmp_path):
    def read(state=None, files=None, **config):
        made = dirs.base(**config) | (files or {})
        made[dirs.STATE] |= state or {}
        return read_config_facts(Assets(Files(FolderTree(dirs.write(tmp_path / "d", made)))))

    return read


def pem(name, hours):
    return CertKey.issue(f"CN={name}", born=dirs.START, life=timedelta(hours=hours)).certificate_pem


def ignition(files):
    listed = [
        {"path": path, "contents": {"source": f"data:;base64,{b64(data)}"}}
        for path, data in files.items()
    ]
    return {"bootstrap.ign": {"storage": {"files": listed}}}


def signer(data):
    return {"*tls.KubeletCSRSignerCertKey": {"CertRaw": b64(data)}}


def test_the_installers_first_certificate_to_expire_is_found(facts):
    files = {
        "/opt/openshift/tls/bundle.crt": pem("root-ca", 999) + pem("aggregator", 20),
        "/etc/pki/ca-trust/source/anchors/ca.crt": pem("the-users-own", 1),
    }
    found = facts(signer(pem("kubelet-signer", 24)), ignition(files)).certificate
    assert (found.name, found.not_after) == ("aggregator", dirs.START + timedelta(hours=20))


def test_a_broken_certificate_is_passed_over(facts):
    broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"
    assert facts(signer(broken)).certificate is None


def test_times_are_those_of_the_latest_attempt_and_not_of_a_later_gather(facts):
    entries = [*dirs.BOOTSTRAP_FAILED * 2, dirs.BANNER, "fatal failed to create SSH client"]
    minute = [dirs.START + timedelta(minutes=n) for n in range(20)]
    assert facts(signer(pem("signer", 24)), entries=entries).times == InstallTimes(
        provisioned_at=minute[11],
        first_failed_at=minute[16],
        last_waited_at=minute[17],
        earlier_attempt_at=minute[2],
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("", None),
        ('{"auths": {"quay.io"', PullSecret("is not valid JSON")),
        ("[]", PullSecret("has no entries under `auths`")),
        ('{"auths": {"quay.io": {}}}', PullSecret("has an entry without `auth`")),
        ({"auths": {}}, PullSecret("is a YAML mapping, where the JSON belongs in quotes")),
        ('{"auths": {"https://quay.io/v1/": {"auth": "YTpi"}}}', PullSecret("", ("quay.io",))),
        ('{"auths": {"quay.io": {"auth": "a:b"}}}', PullSecret("", ("quay.io",), ("quay.io",))),
    ],
)
def test_pull_secrets(facts, value, expected):
    assert facts(pullSecret=value).pull_secret == expected


@pytest.mark.parametrize("version", ["", ":4.16.3-x86_64", "@sha256:0a1b", ":4.16@sha256:0a1b"])
def test_only_the_releases_mirrors_count(facts, version):
    found = facts(
        {"*releaseimage.Image": {"PullSpec": f"example.com:5000/ocp/release{version}"}},
        imageDigestSources=[
            {"source": "example.com:5000/ocp", "mirrors": ["mirror.example.com/m", "$(reboot)"]},
            {"source": "example.com:5000/oc", "mirrors": ["other.example.com"]},
        ],
    )
    assert found.release == "example.com:5000/ocp/release"
    assert found.release_sources == ("mirror.example.com/m/release",)


def test_the_release_is_read_from_ignition_and_never_guessed(facts):
    assert facts().registries == ()
    script = {"/usr/local/bin/release-image-download.sh": "RELEASE_IMAGE=example.com/r:1\n"}
    assert facts(files=ignition(script)).release == "example.com/r"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"manifests/etcd.yaml": OVERRIDE}, True),
        (ignition({"/opt/openshift/openshift/etcd.yaml": OVERRIDE}), True),
        ({"manifests/etcd.yaml": OVERRIDE.replace("true", "false")}, False),
        ({"manifests/etcd.yaml": OVERRIDE.replace("  use", "# use")}, False),
    ],
)
def test_the_etcd_override(facts, files, expected):
    assert facts(files=files).etcd_override is expected


def test_a_range_that_ovn_was_moved_from_is_free(facts):
    networking = {
        "networkType": "OVNKubernetes",
        "machineCIDR": "192.0.2.0/24",
        "serviceNetwork": ["198.51.100.1/24", "nonsense"],
        "ovnKubernetesConfig": {"ipv4": {"internalJoinSubnet": "203.0.113.0/24"}},
    }
    found = facts(networking=networking)
    assert [each.cidr for each in found.networks] == ["192.0.2.0/24", "198.51.100.0/24"]
    assert {each.name.split()[1] for each in found.ovn_ranges} == {"transit", "masquerade"}


def test_facts_hold_no_secret_and_can_be_stored(facts):
    auth, proxy = b64("me:canary"), "http://me:canary@proxy.example.com"
    found = facts(
        signer(pem("signer", 24)),
        pullSecret=json.dumps({"auths": {"example.com": {"auth": auth}, proxy: {"auth": auth}}}),
        proxy={"httpsProxy": proxy, "noProxy": f"{proxy}, .Example.com"},
    )
    stored = json.dumps(encode(found))
    assert "canary" not in stored and auth not in stored
    assert (found.proxies, found.no_proxy) == (("proxy.example.com",), (".example.com",))
    assert decode(ConfigFacts, json.loads(stored)) == found


BOOTKUBE = {"name": "bootkube.service"}
GATEWAY = {"name": "systemd-journal-gatewayd.socket"}


@pytest.mark.parametrize(
    ("units", "lacks"),
    [
        ([BOOTKUBE, GATEWAY | {"enabled": True}], False),
        ([BOOTKUBE, GATEWAY], True),
        ([BOOTKUBE], True),
        ([{"name": "my-own.service"}], False),
        ([], False),
    ],
)
def test_the_ignition_file_tells_whether_a_journal_gateway_starts(facts, units, lacks):
    found = facts(files={"bootstrap.ign": {"systemd": {"units": units}}})
    assert found.no_journal_gateway is lacks


@pytest.mark.parametrize(
    ("own", "api", "ingress", "users"),
    [
        ({"apiVIP": "192.0.2.5", "ingressVIP": "192.0.2.6"}, ["192.0.2.5"], ["192.0.2.6"], False),
        (
            {"apiVIPs": ["192.0.2.5", "2001:DB8::5"], "loadBalancer": {"type": "UserManaged"}},
            ["192.0.2.5", "2001:db8::5"],
            [],
            True,
        ),
        ({"apiVIPs": ["192.0.2.5\nmore", "0.0.0.0", 7], "ingressVIPs": "name"}, [], [], False),
    ],
)
def test_virtual_ips_are_read_if_they_are_addresses(facts, own, api, ingress, users):
    config = {"config": {"platform": {"vsphere": own}}}
    found = facts(state={"*installconfig.InstallConfig": config})
    assert ([*found.api_vips], [*found.ingress_vips], found.user_balancer) == (api, ingress, users)
