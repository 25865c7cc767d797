import base64
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bootmedic.core.keys.search import KeySources, find_keys
from bootmedic.core.keys.vault import Vault, VaultUnavailable
from tests.support.keyring_daemon import gnome_keyring
from tests.support.keyring_fakes import Fake
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SAMPLE = Path(__file__).parents[2] / "samples/vault/v1/vault.json"
WRITER = """
import itertools, os, sys
from pathlib import Path
from bootmedic.core.keys import system_keyring, vault

path, name, count, die_in = sys.argv[1:]
if die_in == "keyring":
    real = system_keyring.SystemKeyring.set
    system_keyring.SystemKeyring.set = lambda *given: (real(*given), os._exit(9))
elif die_in:
    setattr(os if die_in == "fsync" else Path, die_in, lambda *_: os._exit(9))
store = vault.Vault(Path(path))
store.timeout = 60
print(flush=True)
input()
for n in range(int(count)):
    store.put("note", f"{name}{n}", f"{name}{n}".encode(), {}, or_in_memory=False)
    print(f"{name}{n}", flush=True)
"""


@pytest.fixture
def fake(monkeypatch, tmp_path):
    made = Fake(monkeypatch, tmp_path / "keyring")
    yield made
    made.unlock()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data/vault.json"


def put(path, *names):
    vault = Vault(path)
    return [vault.put("note", name, name.encode(), {}, or_in_memory=False) for name in names]


def readable(path):
    """What a new process would get back."""
    vault = Vault(path)
    return {entry.name for entry in vault.entries() if vault.secret(entry) == entry.name.encode()}


def writers(path, names, count, die_in=""):
    command, pipe = [sys.executable, "-c", WRITER, path], subprocess.PIPE
    started = [
        subprocess.Popen([*command, name, str(count), die_in], stdin=pipe, stdout=pipe, text=True)
        for name in names
    ]
    for writer in started:
        writer.stdout.readline()
    for writer in started:
        print(file=writer.stdin, flush=True)
    return started


def test_the_sample_of_format_1_opens(fake, path):
    """Never edit the sample: a new format gets a new folder."""
    data_key = base64.b64encode(bytes(range(32)))
    (fake.folder / "items/bootmedic vault 0123456789abcdef").write_bytes(data_key)
    path.parent.mkdir()
    shutil.copy(SAMPLE, path)
    vault = Vault(path)

    key = find_keys(KeySources(path.parent / "none", tuple, vault))[0]

    assert key.signer().fingerprint == key.fingerprint
    assert key.found.public.comment == "zoé@example.com"
    assert vault.secret(*vault.entries("ssh-passphrase")) == "open sésame".encode()


def test_facts_are_listed_without_the_keyring_and_secrets_are_not_in_the_file(fake, path):
    Vault(path).put("login", "aws", b"canary-secret", {"user": "me"})
    calls = fake.calls

    assert [entry.fact("user") for entry in Vault(path).entries("login")] == ["me"]
    assert Vault(path).entries("other") == []
    assert fake.calls == calls
    assert b"canary" not in path.read_bytes() + base64.b64decode(Vault(path).entries()[0].sealed)


@pytest.mark.parametrize(
    "backend",
    [
        "keyring.backends.fail.Keyring",
        "keyring.backends.null.Keyring",
        "tests.support.keyring_fakes.PlaintextKeyring",
        "tests.support.keyring_fakes.Forgetful",
        "no.such.Keyring",
    ],
)
def test_without_a_safe_keyring_secrets_stay_in_memory(fake, path, monkeypatch, backend):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    vault = Vault(path)

    entry = vault.put("note", "a", b"a", {})

    assert (entry.in_memory, vault.secret(entry), vault.status.state) == (True, b"a", "absent")
    assert not path.exists() and not fake.items


def test_a_vault_without_a_path_never_asks_the_keyring(fake):
    vault = Vault()

    assert vault.secret(vault.put("note", "a", b"a", {})) == b"a"
    assert (vault.ask_keyring().state, fake.calls) == ("absent", 0)


def test_a_blocked_prompt_is_not_waited_for_and_its_answer_is_picked_up(fake, path):
    (old,) = put(path, "old")
    fake.prompt()
    vault, heard = Vault(path), []
    vault.timeout = 0.05
    vault.listen(heard.append)

    with pytest.raises(VaultUnavailable, match="not answered"):
        vault.secret(old)
    new = vault.put("note", "new", b"new", {})
    vault.remove(*vault.put("note", "regretted", b"", {}).id)
    assert new.in_memory
    fake.unlock()

    assert wait_until(lambda: heard)[0].state == "ready"
    wait_until(lambda: readable(path) == {"old", "new"})
    assert (vault.secret(new), len(fake.items)) == (b"new", 1)


def test_a_dismissed_prompt_returns_only_when_the_user_asks(fake, path):
    (entry,) = put(path, "a")
    fake.lock()
    vault, calls = Vault(path), fake.calls

    for _ in range(3):
        with pytest.raises(VaultUnavailable, match="locked"):
            vault.secret(entry)
    assert fake.calls == calls + 1
    fake.unlock()
    assert (vault.ask_keyring().state, vault.obstacle(entry)) == ("ready", None)


def test_a_locked_gnome_keyring_loses_nothing(monkeypatch, path):
    with gnome_keyring(monkeypatch) as keyring:
        put(path, "old")
        before, vault = path.read_bytes(), Vault(path)
        keyring.lock()

        assert vault.put("note", "new", b"new", {}).in_memory
        assert (vault.status.state, path.read_bytes()) == ("locked", before)

        keyring.unlock()
        vault.ask_keyring()
        assert (readable(path), len(keyring.labels())) == ({"old", "new"}, 1)


def test_after_a_reset_old_entries_wait_for_their_data_key(fake, path):
    running = Vault(path)
    old = running.put("note", "old", b"old", {})
    (item,) = (fake.folder / "items").iterdir()
    backup = item.rename(fake.folder / "backup")

    new = running.put("note", "new", b"new", {})

    assert Vault(path).secret(new) == b"new"
    with pytest.raises(VaultUnavailable, match="was reset"):
        Vault(path).secret(old)
    backup.rename(item)
    assert readable(path) == {"old", "new"}


def test_two_data_folders_share_a_keyring(fake, path, tmp_path):
    put(path, "a")
    put(tmp_path / "other/vault.json", "b")
    Vault(path).remove("note", "a")
    put(path, "c")

    assert (readable(path), readable(tmp_path / "other/vault.json")) == ({"c"}, {"b"})
    assert len(fake.items) == 2


def test_a_corrupt_vault_is_set_aside(fake, path):
    put(path, "old")
    damaged, data_keys, vault = path.read_bytes()[:-9], fake.items, Vault(path)
    path.write_bytes(damaged)

    assert vault.entries() == [] and "could not be read" in str(vault.warning)
    assert not vault.put("note", "new", b"new", {}).in_memory

    assert [file.read_bytes() for file in path.parent.glob("*.corrupt-*")] == [damaged]
    assert "is kept as" in str(vault.warning)
    assert data_keys.items() <= fake.items.items()


def test_a_newer_vault_is_left_alone(fake, path):
    path.parent.mkdir()
    path.write_text('{"version": 2}')

    with pytest.raises(VaultUnavailable, match="upgrade"):
        put(path, "a")
    assert Vault(path).put("note", "a", b"a", {}).in_memory
    assert path.read_text() == '{"version": 2}'


@pytest.mark.parametrize("change", [{"name": "b"}, {"sealed": "AAAA"}, {"sealed": "é"}])
def test_an_altered_entry_is_refused(fake, path, change):
    put(path, "a")
    stored = json.loads(path.read_text(encoding="utf-8"))
    stored["entries"][0] |= change
    path.write_text(json.dumps(stored), encoding="utf-8")

    with pytest.raises(VaultUnavailable, match="damaged"):
        readable(path)


def test_processes_that_start_one_vault_at_once_lose_nothing(monkeypatch, path):
    with gnome_keyring(monkeypatch):
        told = {word for w in writers(path, "abc", 4) for word in w.communicate()[0].split()}

        assert len(told) == 12 and readable(path) == told


@pytest.mark.parametrize("die_in", ["keyring", "fsync", "replace"])
def test_dying_in_the_middle_of_a_write_loses_nothing(fake, path, die_in):
    before = set() if die_in == "keyring" else {entry.name for entry in put(path, "old")}

    (writer,) = writers(path, "a", 1, die_in)
    writer.communicate()
    put(path, "new")

    assert (writer.returncode, readable(path)) == (9, {*before, "new"})


def test_killed_writers_keep_all_that_they_reported(fake, path):
    told = set()
    for writer in writers(path, "ab", 300):
        told |= {writer.stdout.readline().strip() for _ in range(5)}
        writer.kill()
        told |= set(writer.stdout.read().split())
        writer.communicate()

    assert told <= readable(path)
