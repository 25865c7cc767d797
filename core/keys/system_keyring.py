"""The operating system's keyring. It is slow to import, and any call may block on a prompt."""

import keyring.core
from keyring.backend import KeyringBackend
from keyring.backends.chainer import ChainerBackend
from keyring.errors import InitError, KeyringLocked

from bootmedic.core.model.keys import KeyringState, KeyringStatus

_ACCOUNT = "data key"
_NAMES = {
    "keyring.backends.macOS": "the macOS Keychain",
    "keyring.backends.Windows": "Windows Credential Manager",
    "keyring.backends.SecretService": "the Secret Service",
    "keyring.backends.libsecret": "the Secret Service",
    "keyring.backends.kwallet": "KWallet",
}


class SystemKeyring:
    """Stores each data key under its own service name: Windows moves entries that share one."""

    def __init__(self) -> None:
        keyring.core.init_backend()
        found = keyring.core.get_keyring()
        candidates = found.backends if isinstance(found, ChainerBackend) else [found]
        self._backend: KeyringBackend = next(filter(_protects_secrets, candidates))
        self.name = _NAMES.get(type(self._backend).__module__, self._backend.name)

    def get(self, key_id: str) -> str | None:
        return self._backend.get_password(f"bootmedic vault {key_id}", _ACCOUNT)

    def set(self, key_id: str, value: str) -> None:
        self._backend.set_password(f"bootmedic vault {key_id}", _ACCOUNT, value)


def status_after(error: Exception, *, connected: bool) -> KeyringStatus:
    """Describe a keyring error without its message, which may quote the secret."""
    if isinstance(error, KeyringLocked | InitError):
        return KeyringStatus(
            KeyringState.LOCKED, "The system keyring is locked.", "Unlock it, then try again."
        )
    if connected:
        return KeyringStatus(
            KeyringState.ABSENT,
            f"The system keyring failed ({type(error).__name__}).",
            "Check that it is running, then try again.",
        )
    return KeyringStatus(
        KeyringState.ABSENT,
        "No system keyring was found.",
        "On Linux, run bootmedic in a desktop session with GNOME Keyring, KWallet or KeePassXC.",
    )


def _protects_secrets(backend: KeyringBackend) -> bool:
    """Reject backends with files of their own: they keep plain text, or prompt on the tty."""
    kind = type(backend)
    return (
        backend.priority >= 1
        and not hasattr(kind, "file_path")
        and not kind.__module__.startswith("keyrings.alt")
        and "plaintext" not in kind.__name__.lower()
    )
