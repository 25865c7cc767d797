"""Throwaway keys and certificates in the installer's shapes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519


@dataclass(frozen=True, repr=False)
class SshKeyPair:
    private: bytes
    public: str

    @classmethod
    def generate(cls, comment: str = "") -> SshKeyPair:
        key = ed25519.Ed25519PrivateKey.generate()
        private = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.OpenSSH,
            serialization.NoEncryption(),
        )
        public = key.public_key().public_bytes(
            serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        )
        return cls(private, f"{public.decode()} {comment}".strip())


@dataclass(frozen=True, repr=False)
class CertKey:
    """A certificate and its private key."""

    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def issue(
        cls,
        subject: str,
        signer: CertKey | None = None,
        *,
        born: datetime | None = None,
        life: timedelta = timedelta(days=3650),
        names: tuple[x509.GeneralName, ...] = (),
    ) -> CertKey:
        """Issue a certificate or, without a signer, a self-signed certificate authority."""
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string(subject)
        born = born or datetime.now(UTC) - timedelta(hours=1)
        issuer = signer.certificate.subject if signer else name
        builder = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), born, born + life
        ).add_extension(x509.BasicConstraints(ca=signer is None, path_length=None), critical=True)
        if names:
            builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
        return cls(builder.sign(signer.key if signer else key, hashes.SHA256()), key)

    @property
    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    @property
    def key_pem(self) -> bytes:
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
