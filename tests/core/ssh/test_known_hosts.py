import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from bootmedic.core.ssh.config import SshConfig
from bootmedic.core.ssh.host_keys import HostKeys
from bootmedic.core.ssh.known_hosts import Marker, read_known_hosts


def public_line(key):
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


KEY = public_line(ed25519.Ed25519PrivateKey.generate())
PATTERNS = [
    "web.example.com,192.0.2.1",
    "[192.0.2.1]:2222",
    "*.example.com,!db.example.com",
    "198.51.100.?",
    "[203.0.113.*]:2222",
    "2001:db8::1,[2001:db8::1]:2222",
    "UPPER.example.com",
]
MATCHING_LINES = {
    "web.example.com": 2,
    "192.0.2.1": 1,
    "192.0.2.10": 0,
    "[192.0.2.1]:2222": 1,
    "[192.0.2.1]:222": 0,
    "db.example.com": 0,
    "198.51.100.7": 1,
    "198.51.100.77": 0,
    "[203.0.113.9]:2222": 1,
    "203.0.113.9": 0,
    "2001:db8::1": 1,
    "[2001:db8::1]:2222": 1,
    "upper.example.com": 2,
}


@pytest.fixture
def file(home):
    return home / ".ssh/known_hosts"


def keygen(*arguments):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs OpenSSH's ssh-keygen")
    return subprocess.run(["ssh-keygen", *arguments], capture_output=True, text=True).stdout


@pytest.mark.parametrize("hashed", [False, True])
def test_hosts_are_found_where_ssh_keygen_finds_them(file, hashed):
    file.write_text("".join(f"{pattern} {KEY} a comment\n" for pattern in PATTERNS))
    if hashed:
        keygen("-H", "-f", file)
    entries = list(read_known_hosts(file))

    assert any(entry.patterns.startswith("|1|") for entry in entries) is hashed
    for host, count in MATCHING_LINES.items():
        ours = [entry.where.split()[-1] for entry in entries if entry.names(host)]
        report = keygen("-F", host, "-f", file).splitlines()
        assert ours == [line.split()[-1] for line in report if line.startswith("#")], host
        assert len(ours) == count, host


def test_every_type_of_host_key_has_the_fingerprint_that_ssh_keygen_prints(file):
    curves = (ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1())
    keys = [rsa.generate_private_key(65537, 2048), *map(ec.generate_private_key, curves)]
    file.write_text("".join(f"web {line}\n" for line in (KEY, *map(public_line, keys))))

    ours = [entry.key.fingerprint for entry in read_known_hosts(file)]

    assert len(ours) == 5
    assert ours == [line.split()[1] for line in keygen("-l", "-f", file).splitlines()]


def test_a_line_keeps_its_marker_and_an_unknown_marker_is_skipped(file):
    file.write_text(f"@cert-authority * {KEY}\n@revoked * {KEY}\n@other * {KEY}\nweb {KEY}\n")

    assert [e.marker for e in read_known_hosts(file)] == [
        Marker.AUTHORITY,
        Marker.REVOKED,
        Marker.NONE,
    ]


@pytest.mark.parametrize(
    "junk",
    [
        "",
        f"# web {KEY}",
        "web",
        "@revoked",
        "web ssh-ed25519",
        "web 2048 65537 1234567",
        "web ssh-ed25519 AAAA!é",
        "web ssh-dss AAAAB3NzaC1kc3MAAAABAQAAAAEBAAAAAQEAAAABAQ==",
        pytest.param(f"web {KEY[:-8]}", id="cut short"),
        pytest.param(f"web {KEY}AAAA", id="too long"),
        pytest.param(f"web {KEY}web {KEY}", id="two lines run together"),
        pytest.param(f"web ssh-rsa {KEY.split()[1]}", id="wrong type"),
        "\0\x01\xff",
    ],
    ids=lambda junk: ascii(junk[:16]),
)
def test_a_junk_line_is_skipped_and_hides_nothing(file, junk):
    file.write_bytes(f"{junk}\r\n  web\t{KEY}\r\n".encode("utf-8-sig"))

    assert [entry.where for entry in read_known_hosts(file)] == [f"{file}, line 2"]


@pytest.mark.parametrize("name", ["|1|", "|1|a|b", "|1|é|é", "|1|AAAA|AAAA|AAAA", "|2|AAAA|AAAA"])
def test_a_broken_hash_names_no_host(file, name):
    file.write_bytes(f"{name} {KEY}\n".encode())

    assert [entry.names("web") for entry in read_known_hosts(file)] == [False]


def test_a_missing_file_or_a_folder_knows_no_hosts(file):
    assert [*read_known_hosts(file), *read_known_hosts(file.parent)] == []


@pytest.mark.parametrize(
    ("setting", "known"),
    [("", True), ("GlobalKnownHostsFile none", False), ("UserKnownHostsFile none", True)],
)
def test_the_systems_known_hosts_count_as_they_do_for_ssh(home, tmp_path, setting, known):
    (tmp_path / "ssh_known_hosts").write_text(f"web {KEY}\n")
    (home / ".ssh/config").write_text(setting)

    config = SshConfig(home, tmp_path / "ssh_config").lookup("web")

    assert HostKeys().algorithms(config) == ["ssh-ed25519"] * known
