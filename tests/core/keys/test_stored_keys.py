from pathlib import Path

import pytest

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.keys.private import UnusableKey
from bootmedic.core.keys.stored_keys import PassphraseNeeded
from bootmedic.core.keys.vault import user_vault
from bootmedic.core.model.host import Role
from tests.support.cluster_files import ClusterFiles
from tests.support.keyring_fakes import Fake
from tests.support.keyring_keys import PASSPHRASE, fingerprint_of, make_key, ssh_keygen


@pytest.fixture(autouse=True)
def fake(monkeypatch, tmp_path):
    return Fake(monkeypatch, tmp_path / "keyring")


def launcher(home, public):
    """Each call opens the cluster as a new process would."""
    files = ClusterFiles(home / "clusters/demo", public)
    files.machine("bootstrap", "203.0.113.10")

    def launch():
        user_vault.cache_clear()
        return open_case(str(files.path), Options(ask_before_connecting=True), Environment.real())

    return launch


def signs_with(case, role=Role.MASTER, *config):
    return [offer.signer().fingerprint for offer in case.keys.keyset.offers(role, *config)]


@pytest.mark.parametrize(
    ("options", "passphrase"),
    [
        (("-t", "rsa", "-b", "4096"), ""),
        (("-t", "ed25519"), PASSPHRASE),
        (("-t", "ecdsa", "-m", "PEM"), ""),
        (("-t", "ecdsa", "-m", "PEM"), PASSPHRASE),
        (("-t", "ecdsa", "-m", "PKCS8"), ""),
        (("-t", "ecdsa", "-m", "PKCS8"), PASSPHRASE),
    ],
)
def test_every_format_is_imported_within_windows_size_cap(home, options, passphrase):
    file = home / "a/b/key"
    launch = launcher(home, make_key(file, *options, passphrase=passphrase))
    keys = launch().keys
    keys.add_file(file)
    if passphrase:
        with pytest.raises(PassphraseNeeded):
            keys.import_file(file)

    keys.import_file(file, passphrase or None)
    assert not keys.is_only_copy(next(key for key in keys.found() if key.kept))
    file.unlink()

    case = launch()
    assert signs_with(case) == [fingerprint_of(file)]
    assert len(case.keys.keyset.forwardable()) == 1
    assert case.keys.is_only_copy(case.keys.found()[0])
    assert not [finding for finding in case.diagnosis().findings if finding.area == "ssh-key"]


def test_an_imported_key_is_the_users_own_and_opening_asks_no_keyring(home, fake):
    launch = launcher(home, make_key(file := home / "clusters/demo/key"))
    assert launch().must_ask_before_connecting
    launch().keys.import_file(file)
    calls, case = fake.calls, launch()

    assert not case.must_ask_before_connecting
    assert signs_with(case) == [fingerprint_of(file)]
    assert (case.keys.keyset.file_of(fingerprint_of(file)), fake.calls) == (file, calls)


def test_a_remembered_passphrase_follows_its_file_until_it_is_removed(home):
    file = home / "a/b/key"
    launch = launcher(home, make_key(file, "-t", "ecdsa", "-m", "PEM", passphrase=PASSPHRASE))
    expected = fingerprint_of(file)
    Path(f"{file}.pub").unlink()  # now nothing tells its fingerprint
    launch().keys.remember(file, PASSPHRASE)
    assert signs_with(launch()) == [expected]

    file.rename(home / ".ssh/moved")
    case = launch()
    assert signs_with(case) == [expected]

    case.keys.remove(case.keys.found()[0])
    assert signs_with(case) == signs_with(launch()) == []


def test_a_passphrase_whose_file_changed_can_still_be_removed(home):
    launch = launcher(home, make_key(file := home / ".ssh/key", passphrase=PASSPHRASE))
    launch().keys.remember(file, PASSPHRASE)
    ssh_keygen("-p", "-a", "1", "-P", PASSPHRASE, "-N", "another", "-f", file)
    keys = launch().keys

    locked, stale = (key for key in keys.found() if key.matches)
    keys.remove(stale)

    assert (locked.status, stale.status, keys.vault.entries()) == ("locked", "unusable", [])


def test_a_locked_keyring_is_named_as_the_trouble_and_asked_again_on_request(home, fake):
    launch = launcher(home, make_key(file := home / "key"))
    launch().keys.import_file(file)
    fake.lock()
    case = launch()

    with pytest.raises(UnusableKey):
        signs_with(case)
    findings = {finding.id: finding for finding in case.diagnosis().findings}
    assert "Unlock it" in findings["keyring-unavailable"].next_step

    fake.unlock()
    case.plan(search_keys=True)
    assert signs_with(case) == [fingerprint_of(file)]


def test_identity_file_still_names_a_key_whose_file_is_gone(home):
    launch = launcher(home, "")
    for name in ("other", "bastion", "third"):
        make_key(home / name)
        launch().keys.import_file(home / name)
        (home / name).unlink()

    offered = signs_with(launch(), Role.JUMP, [home / "bastion"], True)

    assert offered == [fingerprint_of(home / "bastion")]


def test_many_imported_keys_leave_room_for_the_usual_one(home):
    keys = launcher(home, "")().keys
    make_key(home / ".ssh/id_ed25519")
    for n in range(7):
        make_key(home / f"key{n}")
        keys.import_file(home / f"key{n}")

    origins = [offer.origin for offer in keys.keyset.offers(Role.JUMP)]

    assert origins == ["ssh-folder", *["keyring"] * 5]
