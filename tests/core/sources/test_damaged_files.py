import copy
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bootmedic.core.errors import UnusableInput
from bootmedic.core.sources import files as files_module
from tests.stress.mutation import slots
from tests.support import install_dirs as d
from tests.support.install_dirs import LOG, METADATA, STATE

DAMAGE = {
    "empty": lambda data: b"",
    "junk": lambda data: bytes(range(256)),
    "cut": lambda data: data[:12],
    "a list": lambda data: b"[1]",
    "nested without end": lambda data: b"[" * 5000,
}
BOOTSTRAP_MACHINE = d.machine_file("bootstrap")
GUESS = "bootstrap.demo.example.com guess"


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("files", "name", "bootstrap"),
    [
        (d.STAGED, LOG, d.ALL_HOSTS["bootstrap"]),
        (d.STAGED, STATE, d.ALL_HOSTS["bootstrap"]),
        (d.STAGED, METADATA, d.ALL_HOSTS["bootstrap"]),
        (d.STAGED, "cluster.tfvars.json", d.ALL_HOSTS["bootstrap"]),
        (d.STAGED, "bootstrap.tfvars.json", d.ALL_HOSTS["bootstrap"]),
        (d.STAGED, "terraform.bootstrap.tfstate", f"{d.FLOATING} public"),
        (d.CLUSTER_API, BOOTSTRAP_MACHINE, GUESS),
    ],
)
def test_a_damaged_file_costs_only_what_it_held(opened, files, name, bootstrap, damage):
    directory = opened(files | {name: DAMAGE[damage](d.encoded(name, files[name]))})

    assert d.warned(directory) == {name}
    assert d.hosts(directory) == d.ALL_HOSTS | {"bootstrap": bootstrap}
    assert (directory.cluster.name, directory.cluster.platform) == ("demo", "aws")


@pytest.mark.parametrize("kind", d.EVERY_KIND)
def test_whole_files_give_no_warning(opened, kind):
    assert opened(d.EVERY_KIND[kind]).warnings == ()


@pytest.mark.parametrize("name", [LOG, STATE, METADATA])
def test_a_missing_file_is_named(opened, name):
    directory = opened(d.without(d.TERRAFORM, name))

    assert (d.warned(directory), d.hosts(directory)) == ({name}, d.ALL_HOSTS)


def test_a_cut_state_file_keeps_the_assets_before_the_cut(opened):
    state = d.encoded(STATE, d.base()[STATE] | {"*tls.RootCA": {"CertRaw": "A" * 99}})

    directory = opened(d.base() | {STATE: state[:-50]})

    assert (d.warned(directory), directory.cluster.masters) == ({STATE}, 2)


@pytest.mark.parametrize(
    ("files", "name", "host", "left"),
    [
        (d.CLUSTER_API, BOOTSTRAP_MACHINE, "bootstrap", f"{d.FIXED} private"),
        (d.agent(), "rendezvousIP", "rendezvous", f"{d.MASTER_0} private"),
    ],
)
def test_an_address_cut_short_is_not_taken_for_another(opened, files, name, host, left):
    directory = opened(files | {name: d.encoded(name, files[name]).rstrip()[:-1]})

    assert (d.warned(directory), d.hosts(directory)[host]) == ({name}, left)


@pytest.mark.parametrize("address", ["-oProxyCommand=x", "a;b", "192.0.2.300", "0.0.0.0", 7])
def test_what_is_no_address_is_dropped(opened, address):
    directory = opened(d.CLUSTER_API | d.machine("bootstrap", ExternalIP=address))

    assert (d.warned(directory), d.hosts(directory)["bootstrap"]) == ({BOOTSTRAP_MACHINE}, GUESS)


@pytest.mark.parametrize(
    "content",
    [
        'pullSecret: "canary',
        "pullSecret: !!set canary",
        "pullSecret: !!python/object/apply:os.canary []",
        "pullSecret: canary\x01",
        "? [canary]\n: 1",
    ],
)
def test_bad_yaml_is_named_but_never_quoted(opened, content):
    directory = opened({"install-config.yaml": content})

    assert [each.file for each in directory.config.malformed] == ["install-config.yaml"]
    assert "canary" not in repr((directory.warnings, directory.config))


def test_yaml_anchors_and_merges_are_followed(opened):
    config = "pool: &pool {replicas: 5}\ncontrolPlane: {<<: *pool}\n"

    assert opened({"install-config.yaml": config}).cluster.masters == 5


def test_a_huge_file_is_not_read(opened, monkeypatch):
    monkeypatch.setattr(files_module, "LARGEST_DOCUMENT", 5000)

    assert d.warned(opened(d.STAGED | {METADATA: " " * 5000 + "{}"})) == {METADATA}


@pytest.mark.parametrize("make", [os.mkdir, getattr(os, "mkfifo", os.mkdir)])
def test_what_is_no_file_is_not_read(tmp_path, make):
    make(d.write(tmp_path / "demo", d.without(d.STAGED, STATE)) / STATE)

    directory = d.read(tmp_path / "demo")

    assert (d.warned(directory), d.hosts(directory)) == ({STATE}, d.ALL_HOSTS)


IMPLIED = ["install-config.yaml", "agent-config.yaml", ".clusterapi_output"]  # by other files
WRONG = [None, True, -1, 10**30, 1.5, "", "junk", "\ud800", [], [None], [[]], {}, {"": {}}]


@st.composite
def mutated(draw, name, content):
    if isinstance(content, dict) and draw(st.booleans()):
        content = copy.deepcopy(content)
        for container, key in draw(
            st.lists(st.sampled_from(slots(content)), min_size=1, max_size=3)
        ):
            container[key] = draw(st.sampled_from(WRONG))
        return content
    data = d.encoded(name, content)
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=8)) + draw(st.sampled_from([b"", data[at:]]))


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, files in d.EVERY_KIND.items() for name in files]
)
@settings(max_examples=15)
@given(data=st.data())
@pytest.mark.slow
def test_no_mutation_crashes_a_reader(kind, name, data):
    files = d.EVERY_KIND[kind]
    with tempfile.TemporaryDirectory() as folder, suppress(UnusableInput):
        d.write(Path(folder), files | {name: data.draw(mutated(name, files[name]))})

        directory = d.read(folder)

        assert all(host.isascii() for host in d.hosts(directory))
        assert d.warned(directory) <= {*files, *IMPLIED}
