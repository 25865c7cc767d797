"""What is found in a directory that holds little more than the user's configs."""

from contextlib import closing

import pytest
import yaml

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from tests.support import install_dirs as d

CONFIG = "install-config.yaml"
START = "apiVersion: v1\nbaseDomain: example.com\n"
BROKEN = f"{START}  password: hunter2\n"
REFUSED = [
    "error failed to fetch Metadata: failed to load asset Install Config: failed to unmarshal "
    "install-config.yaml: error converting YAML to JSON: yaml: line 3: did not find expected key"
]


@pytest.fixture
def found(tmp_path):
    def findings(files):
        path = str(d.write(tmp_path / "demo", files))
        with closing(open_case(path, Options(offline=True), Environment.real())) as case:
            return {finding.id: finding for finding in case.diagnosis().findings}

    return findings


@pytest.mark.parametrize("name", [CONFIG, "agent-config.yaml"])
@pytest.mark.parametrize(
    "mistake",
    ["  password: hunter2", "password: 'hunter2", "\tpassword: hunter2", "password: hunter2\x07"],
)
def test_a_config_that_is_not_yaml_is_named_with_its_line(found, name, mistake):
    findings = found({name: f"{START}{mistake}\nfips: false\npublish: External\n"})
    finding = findings["install-config-not-yaml"]
    assert finding.title == f"{name} is not valid YAML at line 3"
    assert (finding.area, finding.severity) == ("install-config", "problem")
    assert "hunter2" not in str(findings) and "copy it again" not in str(findings)


@pytest.mark.parametrize("more", ["", "password: !tagged\n"])
def test_a_config_that_waits_for_its_install_lacks_nothing(found, more):
    findings = found({CONFIG: yaml.safe_dump(d.config()) + more})
    assert not findings.keys() & {"install-config-not-yaml", "files-unreadable"}


def test_it_is_the_cause_once_the_installer_has_refused_it(found):
    assert (
        found({CONFIG: BROKEN, d.LOG: d.log(REFUSED)})["install-config-not-yaml"].severity
        == "cause"
    )


def test_it_is_only_a_note_if_the_install_went_on(found):
    assert found(d.base() | {CONFIG: BROKEN})["install-config-not-yaml"].severity == "note"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, True),
        ({"fips": True, "imageContentSources": []}, True),
        ({"bootstrapInPlace": {"installationDisk": "/dev/vda"}}, False),
        ({"capabilities": {"baselineCapabilitySet": "None"}}, False),
        ({"platform": {"vsphere": {"apiVIPs": ["192.0.2.5"]}}}, False),
        ({"platform": {"external": {}}}, False),
        ({"compute": [{"architecture": "arm64"}]}, False),
    ],
)
def test_a_later_setting_rules_out_the_releases_that_need_three_nodes(found, settings, expected):
    config = d.config("none", controlPlane={"replicas": 1}) | settings
    assert ("etcd-needs-three-nodes" in found({CONFIG: config})) is expected


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (f"```yaml\n{START}```\n", "a code fence at line 1"),
        (f"{START}metadata:\n\xa0 name: demo\n", "a no-break space at line 4"),
        (f"{START}a: &a [*a]\n", "YAML aliases that expand too far at line 3"),
    ],
)
def test_what_is_wrong_with_a_config_is_named(found, content, fault):
    assert found({CONFIG: content})["install-config-not-yaml"].title == f"{CONFIG} has {fault}"
