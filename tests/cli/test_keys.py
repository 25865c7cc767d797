import base64
import json
import os

import pytest

from bootmedic.cli import console
from bootmedic.cli.main import main
from bootmedic.core.case.environment import Environment
from tests.support.cluster_files import ClusterFiles
from tests.support.keyring_daemon import gnome_keyring
from tests.support.keyring_fakes import Fake
from tests.support.keyring_keys import PASSPHRASE, fingerprint_of, make_key
from tests.support.program import bootmedic, diagnose

pytestmark = pytest.mark.slow


@pytest.fixture
def fake(monkeypatch, tmp_path):
    return Fake(monkeypatch, tmp_path / "keyring")


def hardware_key():
    def field(data):
        return len(data).to_bytes(4, "big") + data

    public = field(b"sk-ssh-ed25519@openssh.com") + field(bytes(32)) + field(b"ssh:")
    raw = b"openssh-key-v1\0" + field(b"none") * 2 + field(b"") + b"\0\0\0\1" + field(public)
    return f"-----BEGIN OPENSSH PRIVATE KEY-----\n{base64.b64encode(raw).decode()}\n"


def test_a_key_that_is_only_in_gnome_keyring_logs_in(site, monkeypatch):
    site.cluster(masters=1)
    with gnome_keyring(monkeypatch) as keyring:
        detected = {k: v for k, v in os.environ.items() if k != "PYTHON_KEYRING_BACKEND"}
        assert bootmedic("keys", "--import", site.key_file, env=detected).returncode == 0
        site.key_file.unlink()

        assert bootmedic("ssh", site.path, "master-0", "--", "hostname").out == "master-0\n"

        keyring.lock()
        assert diagnose(site.path)["findings"][0]["id"] == "keyring-unavailable"


def test_a_prompt_that_nobody_answers_holds_up_no_diagnosis(site, fake):
    site.cluster(masters=2)
    bootmedic("keys", "--import", site.key_file)
    site.key_file.unlink()
    fake.prompt()

    assert "unlock prompt" in diagnose(site.path)["findings"][0]["next_step"]


def test_a_bastions_key_behind_a_locked_keyring_is_mentioned(site, fake, home):
    site.cluster(masters=0, public=None)
    site.bastion(keys=[make_key(home / "a/b/key")])
    bootmedic("keys", "--import", home / "a/b/key")
    assert diagnose(site.path, "--jump", "core@203.0.113.5")["hosts"][0]["ssh"]["state"] == "ok"
    fake.lock()

    findings = diagnose(site.path, "--jump", "core@203.0.113.5")["findings"]

    assert "kept-keys-not-offered" in [finding["id"] for finding in findings]


@pytest.mark.quick
def test_at_a_terminal_the_user_types_the_passphrase_and_answers_the_prompt(
    home, fake, monkeypatch
):
    make_key(home / "key", passphrase=PASSPHRASE)
    answers, vault = ["wrong", PASSPHRASE, "n"], Environment.real().key_sources.vault
    monkeypatch.setattr(console, "interactive", lambda: True)
    monkeypatch.setattr(console, "ask", lambda *_, **__: answers.pop(0))

    def say(text):
        if "unlock prompt" in text:
            vault.timeout = 60
            fake.unlock()

    monkeypatch.setattr(console, "say", say)
    vault.timeout = 0.05
    fake.prompt()

    assert main(["keys", "--import", str(home / "key")]) == 0
    (home / "key").unlink()
    assert main(["keys", "--remove", "key"]) == 1
    assert (len(vault.entries()), len(fake.items), answers) == (1, 1, [])


def test_a_diagnosis_with_an_empty_vault_never_imports_keyring(site):
    site.cluster(masters=1)

    done = bootmedic("diagnose", site.path, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})

    assert " paramiko" in done.err and "keyring" not in done.err


def test_the_list_says_which_key_opens_the_cluster(home, fake):
    files = ClusterFiles(home / "clusters/demo", make_key(file := home / "a/b/key"))
    assert f"installed with {fingerprint_of(file)} (me@" in bootmedic("keys", files.path).out

    bootmedic("keys", "--import", file)

    row = bootmedic("keys", files.path).out.splitlines()[1]
    assert row.startswith(f"opens it  {fingerprint_of(file)}") and row.endswith("keyring (key)")
    listed = json.loads(bootmedic("keys", "--json").out)
    assert (listed["keyring"]["state"], listed["keys"][0]["kept"]) == ("ready", "keyring")


def test_a_passphrase_is_remembered_and_removed(home, fake):
    make_key(file := home / ".ssh/work", passphrase=PASSPHRASE)
    remember = ("keys", "--remember", file, "--passphrase-stdin")

    assert "--passphrase-stdin" in bootmedic(*remember[:-1]).err
    assert "not this key's passphrase" in bootmedic(*remember, stdin=b"\xff\n").err
    assert bootmedic(*remember, stdin=f"{PASSPHRASE}\r\n".encode()).returncode == 0
    assert "passphrase in the keyring" in bootmedic("keys").out
    assert "Removed the passphrase" in bootmedic("keys", "--remove", "work").out
    assert "needs its passphrase" in bootmedic("keys").out


def test_removal_needs_a_name_that_means_one_key(home, fake):
    for folder in "ab":
        make_key(file := home / folder / "key")
        bootmedic("keys", "--import", file)
    file.unlink()

    assert "Several keys" in bootmedic("keys", "--remove", "key").err
    assert bootmedic("keys", "--remove", "").returncode == 2
    assert "only copy" in bootmedic("keys", "--remove", fingerprint_of(file)).err
    assert bootmedic("keys", "--remove", "key").err == ""


def test_without_a_keyring_nothing_is_kept_and_the_command_fails(home, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    make_key(home / "key")

    done = bootmedic("keys", "--import", home / "key")

    assert (done.returncode, list(home.rglob("vault*"))) == (1, [])
    assert "No system keyring was found. bootmedic cannot keep key." in done.err


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("key.pub", None, "Here that is"),
        ("key.ppk", "PuTTY-User-Key-File-3: ssh-ed25519\n", "puttygen"),
        ("id_sk", hardware_key(), "hardware security key. Load it into your SSH agent"),
        ("key-cert.pub", "ssh-ed25519-cert-v01@openssh.com AAAA", "It is a certificate"),
        ("absent", None, "Check the path"),
    ],
    ids=["public", "putty", "hardware", "certificate", "absent"],
)
def test_what_cannot_be_imported_gets_exact_advice(home, fake, name, content, advice):
    make_key(home / "key")
    if content:
        (home / name).write_text(content)

    done = bootmedic("keys", "--import", home / name)

    assert (done.returncode, fake.calls) == (2, 0) and advice in done.err
