"""Private keys in every format that OpenSSH reads.

paramiko's own loaders fail on PKCS#8, on AES-GCM-encrypted files and on some ECDSA keys, so
cryptography does the parsing.
"""

import base64
import hashlib
import io
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import paramiko
from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from bootmedic.core import text
from bootmedic.core.errors import BootmedicError
from bootmedic.core.keys.public import parse_public_keys, public_key, read_string
from bootmedic.core.model.keys import PublicKey

_PEM = re.compile(r"-----BEGIN ([A-Z0-9 ]{0,20}PRIVATE KEY)-----(.*?)(?:-----END \1-----|\Z)", re.S)
_OPENSSH_MAGIC = b"openssh-key-v1\0"
_READABLE_CIPHERS = (b"none", b"aes256-ctr", b"aes256-cbc", b"aes256-gcm@openssh.com")
_USE_AGENT = "Load it into your SSH agent with ssh-add; bootmedic then uses it from there."


class NotAKey(BootmedicError):
    """The file cannot be read, or holds no private key."""


class UnusableKey(BootmedicError):
    """The private key is damaged, locked, or of a kind that cannot be used."""

    def __init__(self, cause: str, next_step: str, public: PublicKey | None = None) -> None:
        super().__init__(cause, next_step)
        self.public = public


class WrongPassphrase(BootmedicError):
    def __init__(self) -> None:
        super().__init__("That is not this key's passphrase.", "Try again.")


@dataclass(frozen=True)
class PrivateKey:
    """A key that is recognised but not yet loaded: checking an RSA key takes a while."""

    pem: bytes = field(repr=False)
    public: PublicKey | None  # an encrypted PEM file hides even its public half
    encrypted: bool

    @property
    def digest(self) -> str:
        """Return a hash that identifies the key file, even where the fingerprint is hidden."""
        return hashlib.sha256(self.pem).hexdigest()

    def decrypted(self, passphrase: str) -> "PrivateKey":
        try:
            key = _load(self.pem, passphrase.encode(errors="surrogateescape"), check=False)
        except (ValueError, TypeError, InvalidTag):
            raise WrongPassphrase from None
        except UnsupportedAlgorithm:
            raise UnusableKey("Its encryption is not supported.", _USE_AGENT) from None
        return PrivateKey(_openssh_pem(key), _public_half(key), encrypted=False)

    def signer(self) -> paramiko.PKey:
        try:
            key = _load(self.pem, None, check=True)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise _damaged(self.public) from None
        if isinstance(key, rsa.RSAPrivateKey):
            return paramiko.RSAKey(key=key)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return paramiko.ECDSAKey(vals=(key, key.public_key()))
        return paramiko.Ed25519Key(file_obj=io.StringIO(_openssh_pem(key).decode()))


def recognise(data: bytes) -> PrivateKey:
    """Identify a private key. Raises NotAKey or UnusableKey, with advice for the user."""
    content = text.decode(data)
    if content.startswith("PuTTY-User-Key-File"):
        raise UnusableKey(
            "It is a PuTTY key.",
            "Convert it with `puttygen KEY.ppk -O private-openssh -o KEY` (in PuTTYgen: "
            "Conversions, Export OpenSSH key), or load it into Pageant.",
            _putty_public_half(content),
        )
    block = _PEM.search(content)
    if block is None:
        if "-cert-v01@openssh.com " in content:
            raise NotAKey(
                "It is a certificate.",
                "Choose the private key: usually the same name without -cert.pub.",
            )
        if parse_public_keys(content) or "PUBLIC KEY" in content:
            raise NotAKey(
                "It is a public key.", "Choose the private one: usually the same name without .pub."
            )
        raise NotAKey("It holds no private key.", "A key file starts with -----BEGIN.")
    # Pasting through mail or a ticket indents lines and loses the last line ending.
    pem = "".join(f"{line.strip()}\n" for line in block[0].splitlines()).encode(errors="replace")
    if block[1].startswith("OPENSSH"):
        return _recognise_openssh(pem, block[2])
    if block[1].startswith("ENCRYPTED") or "Proc-Type: 4,ENCRYPTED" in block[2]:
        return PrivateKey(pem, None, encrypted=True)
    return _recognise_plain(pem, None)


def _recognise_openssh(pem: bytes, body: str) -> PrivateKey:
    try:
        raw = base64.b64decode(body)
        cipher, offset = read_string(raw, len(_OPENSSH_MAGIC))
        offset = read_string(raw, read_string(raw, offset)[1])[1]
        blob, offset = read_string(raw, offset + 4)
        public = public_key(blob)
    except ValueError:
        raise _damaged(None) from None
    if public.algorithm.startswith("sk-"):
        raise UnusableKey("It is the handle of a hardware security key.", _USE_AGENT, public)
    if cipher not in _READABLE_CIPHERS:
        raise UnusableKey("Its encryption is not supported.", _USE_AGENT, public)
    return _recognise_plain(pem, public) if cipher == b"none" else PrivateKey(pem, public, True)


def _recognise_plain(pem: bytes, public: PublicKey | None) -> PrivateKey:
    try:
        return PrivateKey(pem, _public_half(_load(pem, None, check=False)), encrypted=False)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise _damaged(public) from None


def _load(pem: bytes, passphrase: bytes | None, *, check: bool) -> Any:
    openssh = b"BEGIN OPENSSH" in pem
    load = serialization.load_ssh_private_key if openssh else serialization.load_pem_private_key
    with warnings.catch_warnings(action="ignore"):  # DSA is deprecated, and refused below
        key = load(pem, passphrase, unsafe_skip_rsa_key_validation=not check)
    if not isinstance(
        key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey
    ):
        raise UnusableKey(
            "Current SSH servers refuse its type.", "Use an Ed25519, ECDSA or RSA key."
        )
    return key


def _public_half(key: Any) -> PublicKey:
    line = key.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    return parse_public_keys(line.decode())[0]


def _openssh_pem(key: Any) -> bytes:
    pem: bytes = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    return pem


def _putty_public_half(content: str) -> PublicKey | None:
    match = re.search(r"Public-Lines: \d+\n([A-Za-z0-9+/=\n]*)\n", content)
    try:
        return public_key(base64.b64decode(match[1])) if match else None
    except ValueError:
        return None


def _damaged(public: PublicKey | None) -> UnusableKey:
    return UnusableKey("The key in it is damaged or cut short.", "Copy the file again.", public)
