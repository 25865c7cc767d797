"""Shell code, markup and terminal controls in a name or a line stay text in every output."""

import json
import os
import subprocess
import tarfile
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from bootmedic.core.model.cloud import CloudFacts, Machine, Power
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.host import Role
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.hosts.live import with_machines
from bootmedic.core.tunnels.openssh import ssh_command, ssh_config
from tests.stress import hostile
from tests.stress.hostile import CONTROL, MARKUP, TEXT, assert_runs_nothing_else
from tests.stress.outputs import offline_case, outputs_of
from tests.support.program import bootmedic

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and file names"),
]
SCENARIOS = ["marked-node", "closed-group", "leaked-address"]


def elements_of(page):
    parser, names = HTMLParser(), set()
    parser.handle_starttag = lambda name, attributes: names.add(name)
    parser.feed(page)
    return names


def assert_all_is_text(path, scratch):
    made = outputs_of(path)
    assert MARKUP in made["text"]
    for form, output in made.items():
        assert not CONTROL.search(output), form
    assert "img" not in elements_of(made["html"])
    assert not {"img", "a"} & elements_of(MarkdownIt("commonmark").render(made["markdown"]))
    for finding in json.loads(made["json"])["findings"]:
        assert_runs_nothing_else(finding["command"], scratch)


def test_the_check_of_a_command_can_fail(tmp_path):
    with pytest.raises(AssertionError):
        assert_runs_nothing_else(f"oc describe node '{CONTROL.sub('', TEXT)}'", tmp_path)


def test_a_directory(home, tmp_path):
    assert_all_is_text(hostile.directory(home), tmp_path)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_bundle_that_its_sender_rewrote(home, tmp_path, scenario):
    assert_all_is_text(hostile.bundle(home, scenario), tmp_path)


def test_a_name_that_the_cloud_gives():
    machines = (Machine("i-0abc", f"worker /a {TEXT}", Role.WORKER, Power.RUNNING),)
    facts = Redactor().record(CloudFacts("aws", "an account", machines))

    (host,) = with_machines(Cluster(DirectoryKind.CLUSTER_API), (), facts)

    assert host.name == "worker-a-img-src-x-amp-ran-ran-ran-ran-h-a-b"
    assert MARKUP in host.full_name and not CONTROL.search(host.full_name)


def test_an_exported_command_and_ssh_config(home, tmp_path):
    with offline_case(hostile.directory(home)) as case:
        for host in case.snapshot().hosts:
            assert_runs_nothing_else(ssh_command(case, host.name).text, tmp_path)
        exported = ssh_config(case)
    assert not CONTROL.search(exported.text)
    (tmp_path / "config").write_text(exported.text)
    command = ["ssh", "-G", "-F", tmp_path / "config", "demo-master-0"]  # it only prints
    assert "hostname 192.0.2.11\n" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("command", ["hosts", "keys", "bundle"])
def test_the_other_commands(home, tmp_path, command):
    target = tmp_path / f"{TEXT}.tar.gz"
    more = ("-o", target, "--description", TEXT) if command == "bundle" else ()
    done = bootmedic(command, hostile.directory(home), "--offline", *more)

    assert done.returncode in (0, 1) and not CONTROL.search(done.out + done.err), done.err
    if command == "bundle":
        with tarfile.open(target) as archive:
            names = archive.getnames()
        assert sum("img" in name for name in names) >= 2
        assert not [name for name in names if not name.isprintable()]
