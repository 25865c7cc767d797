"""What no sshd would serve, and revocation lists as ssh-keygen writes and reads them."""

import base64
import subprocess

import pytest

from bootmedic.core.ssh.host_certificate import OfferedKey, read_certificate
from bootmedic.core.ssh.host_config import HostConfig
from bootmedic.core.ssh.revoked_keys import revokes

WEB = HostConfig("web.example.com")


@pytest.fixture
def keygen(tmp_path):
    def run(arguments):
        command = ["ssh-keygen", "-q", *arguments.split(" ")]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    for name in ("authority", "other", "host"):
        run(f"-t ed25519 -N  -f {name}").check_returncode()
    return run


@pytest.fixture
def signed(keygen, tmp_path):
    def sign(options):
        keygen(f"-s authority -I web {options} host.pub").check_returncode()
        return base64.b64decode((tmp_path / "host-cert.pub").read_text().split()[1])

    return sign


@pytest.mark.parametrize(
    ("options", "flaw"),
    [
        ("-h -n web.example.com", ""),
        ("-h -n db,*.example.com", ""),
        ("-n web.example.com", "is a user's, not a host's"),
        ("-h", "is not for the name web.example.com"),
    ],
)
def test_a_certificate_is_a_hosts_and_names_it(signed, options, flaw):
    assert read_certificate(signed(options)).flaw(WEB) == flaw


def test_an_edited_certificate_has_a_false_signature(signed):
    blob = signed("-h -n dmz.example.com")

    assert read_certificate(blob.replace(b"dmz.", b"web.")).flaw(WEB) == "has a false signature"
    assert not any(read_certificate(blob[:length]) for length in range(len(blob)))


@pytest.mark.parametrize("authority", ["authority", "other"])
@pytest.mark.parametrize(
    ("lines", "serials"),
    [
        ("serial: 7\nserial: 90000", [7]),
        ("serial: 7-5000", [7, 8, 9]),
        ("\n".join(f"serial: {n}" for n in range(7, 40, 2)), [7, 9]),
        ("id: web", [6, 7, 8, 9]),
        ("id: db", []),
    ],
    ids=["list", "range", "bitmap", "its id", "another id"],
)
def test_certificates_are_revoked_where_ssh_keygen_says(
    keygen, signed, tmp_path, lines, serials, authority
):
    (tmp_path / "wanted").write_text(f"{lines}\n", newline="\n")
    keygen(f"-k -f krl -s {authority}.pub wanted").check_returncode()

    for serial in (6, 7, 8, 9):
        certificate = read_certificate(signed(f"-h -z {serial}"))
        ours = revokes((tmp_path / "krl").read_bytes(), OfferedKey(certificate.key, 0, certificate))
        assert ours == bool(keygen("-Q -f krl host-cert.pub").returncode)
        assert ours == (serial in serials and authority == "authority")


@pytest.mark.parametrize("form", ["key", "sha1", "sha256"])
@pytest.mark.parametrize("name", ["host", "other"])
def test_a_key_is_revoked_whole_or_by_its_hash(keygen, signed, tmp_path, form, name):
    (tmp_path / "wanted").write_text(
        f"{form}: {(tmp_path / f'{name}.pub').read_text()}", newline="\n"
    )
    keygen("-k -f krl wanted").check_returncode()
    offered, content = OfferedKey(read_certificate(signed("-h")).key, 0), tmp_path / "krl"

    assert revokes(content.read_bytes(), offered) == (name == "host")
    with pytest.raises(ValueError, match="cut short"):
        revokes(content.read_bytes()[:-1], offered)


def test_a_listed_certificate_revokes_its_key_and_junk_is_no_empty_list(signed, tmp_path):
    offered = OfferedKey(read_certificate(signed("-h")).key, 0)

    assert revokes((tmp_path / "host-cert.pub").read_bytes(), offered)
    assert not revokes(b"\n# none yet\n", offered)
    with pytest.raises(ValueError, match="cut short"):
        revokes(b"junk\n", offered)
