import os
import shutil
import subprocess

import pytest

from bootmedic.core.case import opening
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.options import Options
from bootmedic.core.keys.private import NotAKey, UnusableKey, WrongPassphrase, recognise
from bootmedic.core.keys.public import parse_public_keys
from bootmedic.core.model.host import Role
from bootmedic.core.practice.pki import SshKeyPair
from tests.support.cluster_files import ClusterFiles, write_key

KEY = SshKeyPair.generate("me@example.com")
FINGERPRINT = parse_public_keys(KEY.public)[0].fingerprint


def open_case(home, ssh_key=KEY.public, **options):
    files = ClusterFiles(home / "work/demo", ssh_key)
    files.machine("bootstrap", "203.0.113.10")
    return lambda: opening.open_case(str(files.path), Options(**options), Environment.real())


@pytest.mark.parametrize(
    ("place", "own"),
    [
        (".ssh/x", True),
        (".ssh/clusters/x.pem", True),
        ("work/demo/id", False),
        ("work/id_rsa", False),
        ("work/ssh-keys/k", False),
    ],
)
def test_a_key_is_found_but_only_the_users_own_spares_the_question(home, place, own):
    opener = open_case(home, ask_before_connecting=True)
    write_key(home / place, KEY)

    case = opener()

    assert [key.location for key in case.keys.found() if key.matches] == [str(home / place)]
    assert case.must_ask_before_connecting is not own


def test_junk_never_hides_a_good_key(home):
    opener = open_case(home)
    junk = {
        "authorized_keys": KEY.public.encode(),
        "empty": b"",
        "binary": os.urandom(999),
        "cut": KEY.private[:200],
    }
    for name, content in junk.items():
        (home / ".ssh" / name).write_bytes(content)
    if hasattr(os, "mkfifo"):
        os.mkfifo(home / ".ssh/a-pipe")
        (home / ".ssh/dangling").symlink_to(home / "nowhere")
    write_key(home / ".ssh/zz", KEY)

    assert [i.fingerprint for i in opener().keys.keyset.offers(Role.MASTER)] == [FINGERPRINT]


def test_the_installers_key_is_offered_to_the_bootstrap_host_alone(home):
    keys = open_case(home)().keys

    assert [i.found.origin for i in keys.keyset.offers(Role.BOOTSTRAP)] == ["installer"]
    assert keys.keyset.offers(Role.MASTER) == keys.keyset.offers(Role.JUMP) == []


def test_any_of_several_ssh_keys_matches(home):
    opener = open_case(home, f"{SshKeyPair.generate('a b').public}\r\n{KEY.public}\n")
    write_key(home / ".ssh/id", KEY)

    assert "key-missing" not in [finding.id for finding in opener().diagnosis().findings]


def test_naming_the_public_half_finds_the_private_one(home):
    (home / "k.pub").write_text(KEY.public)
    write_key(home / "k", KEY)

    assert open_case(home, key_files=(home / "k.pub",))().keys.found()[0].matches


def test_a_named_file_that_is_no_key_is_reported(home):
    findings = open_case(home, key_files=(home / "absent",))().diagnosis().findings

    assert "No such file" in next(f.next_step for f in findings if f.id == "key-unusable")


@pytest.mark.parametrize(
    "saved",
    [
        KEY.private.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + KEY.private,
        KEY.private.decode().encode("utf-16"),
        b"Here is the key:\n  " + KEY.private.replace(b"\n", b"\n  ").strip(),
    ],
    ids=["crlf", "bom", "utf-16", "pasted"],
)
def test_a_key_survives_being_passed_around(saved):
    assert recognise(saved).signer().get_base64() == KEY.public.split()[1]


@pytest.mark.parametrize(
    ("content", "error", "advice"),
    [
        (KEY.public, NotAKey, "without .pub"),
        ("PuTTY-User-Key-File-3: ssh-ed25519\n", UnusableKey, "puttygen"),
        (KEY.private[:150].decode(), UnusableKey, "cut short"),
    ],
    ids=["public", "putty", "truncated"],
)
def test_what_is_no_usable_key_gets_exact_advice(content, error, advice):
    with pytest.raises(error, match=advice):
        recognise(content.encode())


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen")
@pytest.mark.parametrize(
    "options", [("-m", "PEM"), ("-m", "PKCS8"), (), ("-Z", "aes256-gcm@openssh.com")]
)
def test_encrypted_keys_open_with_their_passphrase_alone(tmp_path, options):
    file = tmp_path / "key"
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ecdsa", "-N", "pässword", "-f", file, *options], check=True
    )
    expected = subprocess.check_output(["ssh-keygen", "-lf", f"{file}.pub"], text=True).split()[1]
    key = recognise(file.read_bytes())

    assert key.encrypted
    with pytest.raises(WrongPassphrase):
        key.decrypted("wrong")
    assert key.decrypted("pässword").public.fingerprint == expected
