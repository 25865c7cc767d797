"""A host's clock, disks, NetworkManager, registries and proxy in a bundle."""

import gzip
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from bootmedic import resources
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Request
from bootmedic.core.practice.host_state import state_files
from bootmedic.core.practice.world import Machine
from tests.core.fixes.practice import PracticeSite
from tests.lab.host import SYSTEMD
from tests.lab.journal import equip, write_journal
from tests.support.program import bootmedic, diagnose

HOSTS = ("bootstrap", "control-plane/master-0")
PROXY = "proxy.example.com:3128"
HIDDEN = f"http://[redacted]@{PROXY}"
LINES = {
    f"HTTP_PROXY=http://{PROXY}": [f"HTTP_PROXY=http://{PROXY}"],
    "https_proxy=http://[2001:db8::1]:3128/\r": ["https_proxy=http://[2001:db8::1]:3128/"],
    "HTTP_PROXY=": ["HTTP_PROXY="],
    'export NO_PROXY=".svc, 192.0.2.0/24,*.example.com"': [
        "NO_PROXY=.svc, 192.0.2.0/24,*.example.com"
    ],
    'export http_proxy="$HTTP_PROXY"': ["http_proxy=$HTTP_PROXY"],
    f"HTTP_PROXY=me:canary@{PROXY}": [f"HTTP_PROXY=[redacted]@{PROXY}"],
    f"HTTP_PROXY=http://me:can%40ary@{PROXY}": [f"HTTP_PROXY={HIDDEN}"],
    f'DefaultEnvironment=HTTP_PROXY="http://me:can%%40ary@{PROXY}"': [f"HTTP_PROXY={HIDDEN}"],
    f"HTTP_PROXY=$'http://DOM\\\\me:can\\'ary!@{PROXY}'": [f"HTTP_PROXY={HIDDEN}"],
    f'HTTP_PROXY="http://me@example.com:12#c@n "ary/@{PROXY}"': [f"HTTP_PROXY={HIDDEN}"],
    f'Environment="HTTP_PROXY=http://me:canary@{PROXY}" "NO_PROXY=.svc" "KEY=canary"': [
        f"HTTP_PROXY={HIDDEN}",
        "NO_PROXY=.svc",
    ],
    f"Environment=HTTP_PROXY=http://{PROXY} HTTPS_PROXY=http://me:canary@{PROXY} \\": [
        f"HTTP_PROXY=http://{PROXY}",
        f"HTTPS_PROXY={HIDDEN}",
    ],
    f"HTTP_PROXY=http://{PROXY} KEY=can@ary": ["HTTP_PROXY=[redacted]"],
    f"HTTP_PROXY=http://me:123 can=ary@{PROXY}": ["HTTP_PROXY=[redacted]"],
    "HTTP_PROXY=http://me:canary\\": ["HTTP_PROXY=[redacted]"],
    f"HTTP_PROXY=http://{PROXY}/?key=canary": ["HTTP_PROXY=[redacted]"],
    f"# HTTP_PROXY=http://me:canary@{PROXY}": [],
    "PROXY_LOGIN=canary": [],
}


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("awk")), reason="needs sh and awk")
@pytest.mark.parametrize(("line", "shown"), LINES.items())
def test_only_a_proxys_address_leaves_the_host(line, shown):
    functions = (resources.FOLDER / "gather.sh").read_text(encoding="utf-8").rpartition("\nmain ")
    command = ["sh", "-c", f"{functions[0]}\nproxy_variables title"]
    printed = subprocess.check_output(command, input=f"{line}\n".encode()).decode()
    assert printed.splitlines() == (["# title", *shown] if shown else [])


# Lines that are a cause in a log.
FAULTS = (
    "Error: initializing source docker://registry.example.com/release:4.18: unable to retrieve "
    "auth token: invalid username/password: unauthorized\n"
    "Error: write /var/lib/containers/storage/x: no space left on device"
)
FILES = {
    "mco/proxy.env": f"HTTPS_PROXY=http://me:canary%40one@{PROXY}\nNO_PROXY=.svc\n",
    "systemd/system.conf.d/10-default-env.conf": (
        f'[Manager]\nDefaultEnvironment=HTTP_PROXY="http://me:canary%%40two@{PROXY}"\n'
    ),
    "systemd/system/crio.service.d/10-proxy.conf": (
        f'Environment="HTTP_PROXY=http://me:12#canary three@{PROXY}" "OTHER=canary"\n'
    ),
    "profile.d/proxy.sh": f'export HTTP_PROXY="me:canary4@{PROXY}"\n',
    "containers/registries.conf": '# log in with canary\nlocation = "quay.io/ocp" # canary\n',
    "containers/registries.conf.d/9.conf": 'location = "mirror.example.com/ocp"',
    "chrony.conf": "server time.example.com iburst\nkeyfile /etc/chrony.keys\n",
    "chrony.keys": "1 MD5 canary\n",
    "NetworkManager/system-connections/a.nmconnection": "[802-1x]\nidentity=canary\n",
}
TOOLS = {
    "systemctl": f"""[ "$1" != show-environment ] ||
        printf '%s\\n' 'OTHER=canary' "HTTP_PROXY=\\$'http://me:canary!5@{PROXY}'" """,
    "nmcli": f'echo "nmcli $*"; echo "{FAULTS}"',
    "chronyc": f'echo "506 Cannot talk to daemon"; [ $2 = sources ] || echo "{FAULTS}"; exit 1',
    "podman": f"""case $1 in ps) echo 'b2 render' ;;
        inspect) echo '{{"Env": ["HTTP_PROXY=http://me:canary%40six@{PROXY}"]}}' ;; esac""",
}
JOURNAL = [
    ("crio", f"Using HTTPS_PROXY=http://me:canary%40one@{PROXY}"),
    ("init", f"Cannot resolve specifiers in HTTP_PROXY=http://me:canary%%40two@{PROXY}, ignoring"),
]


def furnish(host, files, tools):
    """Give a host these files, in an /etc of its own, and only these of the optional tools."""
    etc = host.root / "etc"
    host.namespace.sh(f"cp -a /etc {etc}; mount --bind {etc} /etc")
    equip(host)
    for name in ("containers", "systemd", "profile.d"):
        shutil.rmtree(etc / name, ignore_errors=True)
    for name in ("environment", "chrony.conf"):
        (etc / name).unlink(missing_ok=True)
    for name, text in files.items():
        (etc / name).parent.mkdir(parents=True, exist_ok=True)
        (etc / name).write_text(text)
    for tool in filter(None, map(shutil.which, ("nmcli", "chronyc", "lsblk", "podman"))):
        host.namespace.sh(f"mount --bind /dev/null {tool}")
    for tool, script in tools.items():
        path = f"/usr/local/bin/{tool}"
        host.namespace.sh(f"cat > {path}; chmod 755 {path}", f"#!/bin/sh\n{script}\n")
    write_journal(host, JOURNAL)


def members(path):
    with tarfile.open(path) as archive:
        held = {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}
    return {n: (gzip.decompress(d) if n.endswith(".gz") else d).decode() for n, d in held.items()}


def bundle_of(case, target, hosts=None):
    case.check(CancelToken())
    draft = Draft(case, Request(hosts))
    try:
        draft.collect(CancelToken())
        return draft.write(target, (), CancelToken()).manifest
    finally:
        draft.close()


@pytest.mark.skipif(
    not Path(SYSTEMD, "systemd-journal-remote").exists(), reason="needs systemd-journal-remote"
)
def test_settings_arrive_without_passwords_and_are_no_evidence(site, tmp_path):
    site.cluster(masters=2)
    bastion, (furnished, bare) = site.bastion(), site.masters
    for host in (site.bootstrap, furnished, bastion):
        furnish(host, FILES, TOOLS)
    furnish(bare, {}, {})
    target, hosts = tmp_path / "bundle.tar.gz", ("bootstrap", "master-0", "master-1", "203.0.113.5")

    manifest = bundle_of(site.open(jump="core@203.0.113.5", timeout=5.0), target, hosts)

    held = members(target)
    assert [each for each in manifest.missing if not each.by_choice] == []
    assert [name for name, text in held.items() if "canary" in text] == []
    for folder in ("bootstrap", "control-plane/master-0", "hosts/203.0.113.5"):
        own = {n.removeprefix(f"{folder}/"): t for n, t in held.items() if n.startswith(folder)}
        assert set(state_files(Machine("", "", None, "", []))) - set(own) == {"system/disks.txt"}
        assert own["system/proxy.txt"].count(f"[redacted]@{PROXY}\n") == 5
        assert "# /etc/mco/proxy.env\nHTTPS_PROXY=" in own["system/proxy.txt"]
        assert own["system/registries-conf.txt"].count("/ocp") == 2
        assert "server time.example.com" in own["system/chrony-conf.txt"]
        assert own["system/chrony-sources.txt"].startswith("506 Cannot talk")
        assert "Mounted on" in own["system/disk-space.txt"]
        assert own["network/nmcli-devices.txt"].startswith("nmcli device show\n")
        assert PROXY in own["journals/crio.log"] and PROXY in own["pods/render-b2.inspect"]
    assert "control-plane/master-1/system/disk-space.txt" in held
    assert "control-plane/master-1/system/chrony-sources.txt" not in held

    with tarfile.open(target) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    for path in (target, tmp_path / "unpacked"):
        report = str(diagnose(path))
        assert "/system/" not in report and "nmcli" not in report and "unauthorized" not in report

    again = tmp_path / "again.tar.gz"
    assert bootmedic("bundle", target, "-o", again).returncode == 0
    assert members(again)["bootstrap/system/proxy.txt"] == held["bootstrap/system/proxy.txt"]


def test_the_practice_cluster_gives_them_too(tmp_path):
    with PracticeSite("healthy") as site:
        manifest = bundle_of(site.open(), tmp_path / "bundle.tar.gz")
        names = state_files(site.world.bootstrap)

    held = {member.path for member in manifest.members}
    assert {f"{host}/{name}" for host in HOSTS for name in names} <= held
    assert [each for each in manifest.missing if not each.by_choice] == []
