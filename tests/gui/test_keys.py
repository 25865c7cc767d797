import pytest
from PySide6.QtWidgets import QCheckBox

from bootmedic.core.case.environment import Environment
from bootmedic.core.keys.vault import Vault
from bootmedic.core.practice.scenarios import scenario_named
from tests.support.cluster_files import ClusterFiles
from tests.support.keyring_fakes import Fake
from tests.support.keyring_keys import fingerprint_of, make_key
from tests.support.program import bootmedic

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def fake(monkeypatch, tmp_path):
    made = Fake(monkeypatch, tmp_path / "keyring")
    yield made
    made.lock()


def open_page(user, home, public):
    user.start(ClusterFiles(home / "clusters/demo", public).path, offline=True).click("Keys")


def stored(home):
    return [entry.kind for entry in Vault(home / "bootmedic-data/vault.json").entries()]


@pytest.mark.quick
def test_an_encrypted_key_is_imported_and_its_last_copy_removed(user, home):
    open_page(user, home, make_key(file := home / "a/b/key", passphrase="open sesame"))
    user.sees(f"It was installed with {fingerprint_of(file)} (me@example.com).")
    user.sees("The system keyring is ready")

    user.view.key_dialogs.import_key(str(file))
    user.fill("Passphrase", "wrong")
    user.click("Import")
    user.sees("not this key's passphrase")
    user.fill("Passphrase", "open sesame")
    user.click("Import")
    user.sees("It is in the keyring (key).")
    assert user.rows(user.view.keys.table, 1, 2)[0] == ("This cluster", "Ready")

    file.unlink()
    user.view.keys.table.selectRow(0)
    user.click("Remove")
    user.sees("may be its only copy")
    assert stored(home) == ["ssh-key"]
    user.click("Remove")
    user.sees("No key opens this cluster")
    assert stored(home) == []


@pytest.mark.parametrize("remember", [False, True])
def test_an_unlocked_key_is_kept_without_asking_again(user, home, remember):
    open_page(user, home, make_key(home / ".ssh/work", passphrase="open sesame"))

    user.click("Unlock")
    user.fill("Passphrase", "open sesame")
    user.find(QCheckBox, "Remember").setChecked(remember)
    user.click("Unlock")
    user.until(lambda: not user.form)
    user.sees("You have this cluster's key")
    assert stored(home) == ["ssh-passphrase"] * remember

    user.click("Keep in keyring")
    user.until(lambda: "ssh-key" in stored(home))


def test_a_chosen_file_is_forgotten_and_a_public_key_gets_advice(user, home):
    open_page(user, home, make_key(file := home / "a/b/key"))
    user.view.key_dialogs.use_key(str(file))
    user.sees("You have this cluster's key")

    user.view.keys.table.selectRow(0)
    user.click("Forget this file")
    user.sees("No key opens this cluster")

    user.view.key_dialogs.import_key(f"{file}.pub")
    user.sees("It is a public key.")


def test_with_a_locked_keyring_a_key_waits_in_memory(user, home, fake):
    fake.lock()
    open_page(user, home, make_key(file := home / "a/b/key"))
    user.sees("The system keyring is locked")
    user.sees("stay in memory")

    user.view.key_dialogs.import_key(str(file))
    user.sees("It is in memory (key).")
    assert stored(home) == []

    fake.unlock()
    user.click("Try again")
    user.sees("It is in the keyring (key).")
    assert stored(home) == ["ssh-key"]


def test_logins_resume_when_the_keyrings_prompt_is_answered(site, user, fake):
    site.cluster(masters=1)
    bootmedic("keys", "--import", site.key_file)
    site.key_file.unlink()
    fake.prompt()
    Environment.real().key_sources.vault.timeout = 0.2

    user.start(site.path, site.environment()).sees("Look for its unlock prompt")
    fake.unlock()

    user.until(lambda: all(r.state == "ok" for r in user.view.session.diagnosis.snapshot.reaches))


def test_the_practice_cluster_leaves_the_keyring_alone(user, fake):
    user.start().window.open_practice(scenario_named("sshd-replaced"))
    user.click("Keys")

    user.click("Keep in keyring")

    user.until(lambda: ("memory (id_ed25519)",) in user.rows(user.view.keys.table, 3))
    assert fake.calls == 0
