import gzip
import hashlib
import json
import os
import signal
import stat
import subprocess
import tarfile

import pytest

from bootmedic.core.practice.pki import SshKeyPair
from tests.support import log_bundles
from tests.support.cluster_files import KUBEADMIN_PASSWORD, REGISTRY_TOKEN, ClusterFiles, b64
from tests.support.environment import ROOT
from tests.support.program import PROGRAM, bootmedic, diagnose
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

REFUSED = (
    "Error: initializing source docker://registry.example.com/release:4.18: unable to retrieve "
    "auth token: invalid username/password: unauthorized"
)
SAMPLE = ROOT / "tests/samples/bundle/v1.tar.gz"


@pytest.fixture
def files(home):
    made = ClusterFiles(home / "install", SshKeyPair.generate("me@example.com").public)
    made.machine("bootstrap", "203.0.113.10", "192.0.2.10")
    made.log("info", f'Login with user: "kubeadmin", and password: "{KUBEADMIN_PASSWORD}"')
    made.log("debug", f"rendered {b64('x' + b64(f'me:{REGISTRY_TOKEN}'))}")
    made.log("error", REFUSED)
    made.log("error", "Bootstrap failed to complete: timed out waiting for the condition")
    return made


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/bundle.tar.gz"


def raw_members(path):
    with tarfile.open(path) as archive:
        return {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}


def members(path):
    return {
        name: (gzip.decompress(data) if name.endswith(".gz") else data).decode()
        for name, data in raw_members(path).items()
    }


def manifest(path):
    return json.loads(members(path)["bootmedic-case/manifest.json"])


def causes(report):
    return [finding["id"] for finding in report["findings"] if finding["severity"] == "cause"]


def offline(files, out, *more):
    return bootmedic("bundle", files.path, "--offline", "-o", out, *more)


@pytest.mark.quick
def test_an_offline_bundle_keeps_the_cause_and_no_secret(files, out):
    words = ("--description", f"It hangs. I tried {KUBEADMIN_PASSWORD}", "--case-number", "0123")
    assert offline(files, out, *words).returncode == 0
    everything = "\n".join(members(out).values())
    for secret in (KUBEADMIN_PASSWORD, REGISTRY_TOKEN, b64(f"me:{REGISTRY_TOKEN}"), "PRIVATE KEY"):
        assert secret not in everything
    opened = diagnose(out)
    assert causes(opened) == causes(diagnose(files.path, "--offline")) != []
    assert (opened["mode"], opened["recorded"]["case_number"]) == ("archive", "0123")
    assert opened["recorded"]["description"] == "It hangs. I tried [redacted]"
    assert os.name == "nt" or stat.S_IMODE(out.stat().st_mode) == 0o600


def test_the_manifest_vouches_for_every_file_and_names_what_was_left_out(files, out):
    offline(files, out, "--without", "*/files.list")
    held, said = raw_members(out), manifest(out)
    del held["bootmedic-case/manifest.json"]
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in held.items()}
    assert {member["path"]: member["sha256"] for member in said["members"]} == sums
    assert "install-dir/files.list" not in held
    assert "install-dir/files.list" in {m["what"] for m in said["missing"]}


def test_an_existing_file_is_replaced_only_by_force(files, out):
    out.write_text("mine")
    refused = offline(files, out)
    assert (refused.returncode, out.read_text()) == (2, "mine")
    assert "already exists" in refused.err
    assert offline(files, out, "--force").returncode == 0
    assert "report.html" in members(out)


def test_aliases_are_stable_and_their_map_stays_outside(files, out):
    files.log("info", "AcmeCorp's bootstrap is ip-192-0-2-10 at 203.0.113.10")
    again = out.with_name("again.tar.gz")
    for target in (out, again):
        assert offline(files, target, "--word", "acmecorp").returncode == 0
    everything = "\n".join(f"{name}\n{text}" for name, text in members(out).items()).lower()
    for real in ("acmecorp", "192-0-2-10", "203.0.113.10", "demo-x7k2p"):
        assert real not in everything
    first, second = (json.loads(p.read_text()) for p in out.parent.glob("*.aliases.json"))
    assert first["aliases"]["203.0.113.10"] == second["aliases"]["203.0.113.10"]
    assert first["aliases"]["203.0.113.10"] in everything
    assert causes(diagnose(out)) == causes(diagnose(files.path, "--offline"))


def test_an_upstream_bundle_is_cleaned_in_its_own_layout(tmp_path, out):
    key = SshKeyPair.generate().private.decode()
    upstream = tmp_path / "log-bundle-20250102040000.tar.gz"
    more = {
        "bootstrap/journals/release-image.log": log_bundles.journal(REFUSED, "password=Hunter2x9!"),
        "rendered-assets/openshift/tls/root-ca.key": key,
    }
    upstream.write_bytes(log_bundles.packed_bundle(more))
    assert bootmedic("bundle", upstream, "-o", out).returncode == 0
    held = members(out)
    assert REFUSED in held["bootstrap/journals/release-image.log"]
    assert not any("Hunter2x9" in text or key.splitlines()[2] in text for text in held.values())
    assert causes(diagnose(out)) == causes(diagnose(upstream))


def test_a_bundle_shows_what_was_seen_and_dials_nothing_even_unpacked(site, out):
    site.cluster(masters=1)
    site.masters[0].stop_sshd()
    written = bootmedic("bundle", site.path, "-o", out, "--timeout", "1")
    assert written.returncode == 1
    assert "Missing:" in written.out and "master-0" in written.out
    with tarfile.open(out) as archive:
        archive.extractall(out.parent / "unpacked", filter="data")
    connections = site.bootstrap.logged("Connection from")
    for path in (out, out.parent / "unpacked", next((out.parent / "unpacked").iterdir())):
        report = diagnose(path)
        states = {host["name"]: host["ssh"]["state"] for host in report["hosts"]}
        assert states == {"bootstrap": "ok", "master-0": "refused"}
        assert bootmedic("ssh", path, "bootstrap", "--", "true").returncode == 255
    assert site.bootstrap.logged("Connection from") == connections
    assert "support bundle" in bootmedic("history", out).out


@pytest.mark.parametrize("full", ["target", "temporary"])
def test_a_full_disk_leaves_nothing(lab, files, out, tmp_path, full):
    for _ in range(40):
        files.log("debug", " ".join(os.urandom(4).hex() for _ in range(900)))
    small = out.parent if full == "target" else tmp_path / "scratch"
    small.mkdir(exist_ok=True)
    script = 'mount -t tmpfs -o size=64k tmpfs "$0"; "$@"; echo "exit $? left $(ls -A "$0")."'
    command = [PROGRAM, "bundle", files.path, "--offline", "-o", out]
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, small, *command],
        capture_output=True,
        text=True,
        env=os.environ | ({"TMPDIR": str(small)} if full == "temporary" else {}),
    )
    assert done.stdout.strip() == "exit 2 left ."
    assert "no space left" in done.stderr.lower() and "Traceback" not in done.stderr
    assert not out.exists()


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_cancel_or_kill_in_mid_collection_leaves_nothing(site, out, tmp_path, how):
    site.cluster(masters=0, bootstrap_options="ForceCommand sleep 60")
    (scratch := tmp_path / "scratch").mkdir()
    command = [PROGRAM, "bundle", site.path, "-o", out, "--timeout", "1"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as running:
        wait_until(lambda: site.bootstrap.logins >= 2)  # the diagnosis, then the bundle
        running.send_signal(signal.Signals[how])
    assert running.returncode != 0
    assert not [*out.parent.iterdir(), *scratch.iterdir()]


def test_the_kept_sample_of_format_1_opens_whole():
    report = diagnose(SAMPLE)
    assert report["warnings"] == []
    assert causes(report)[0] == "sshd-replaced"
    assert [host["ssh"]["state"] for host in report["hosts"]] == ["reset"] + ["no-route"] * 3
    assert report["recorded"]["case_number"] == "01234567"
    assert any(log["host"] == "bootstrap" for log in report["logs"])


def test_the_summary_is_markdown(files):
    done = bootmedic("diagnose", files.path, "--offline", "--markdown")
    assert done.returncode == 1
    assert done.out.startswith("#") and "invalid username/password" in done.out


def test_a_word_of_the_reports_own_does_not_stop_the_bundle_and_a_needed_one_is_named(files, out):
    files.log("info", "Nowrap's mirror is down")
    done = offline(files, out, "--word", "nowrap", "--word", "bootstrap")
    assert done.returncode == 1 and "an alias for “bootstrap”" in done.out
    held = members(out)
    assert "white-space: nowrap" in held.pop("report.html")
    assert "nowrap" not in "".join(held.values()).lower()
