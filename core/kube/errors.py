"""What can go wrong with the cluster's API, in the user's words."""

import json
import ssl

from bootmedic.core.errors import BootmedicError, Refusal
from bootmedic.core.sources.data import Data
from bootmedic.core.text import printable

_LONGEST_MESSAGE = 1000
_NOT_YET_VALID, _EXPIRED, _OTHER_NAME, _OTHER_ADDRESS = 9, 10, 62, 64  # OpenSSL's X509_V_ERR_*


class KubeError(BootmedicError):
    """The API could not be asked, or did not do what was asked."""


class BadKubeconfig(KubeError):
    """The kubeconfig is damaged, or needs something that is never followed."""


class Unreachable(KubeError):
    """No whole answer came. A change that was being sent may or may not have been made."""


class Untrusted(KubeError, Refusal):
    """The server's certificate failed, so nothing was sent."""


class Unauthorized(KubeError, Refusal):
    """The API does not accept the login."""


class Forbidden(KubeError, Refusal):
    """The login lacks a permission."""


class NotFound(KubeError, Refusal):
    """No such object, or no such kind of object yet."""


class Conflict(KubeError, Refusal):
    """It exists already, or has changed since it was read."""


class Expired(KubeError):
    """A list changed too much while its pages were being read."""

    token = ""  # with which the rest can be read as it is now


class Unavailable(KubeError):
    """The API answers, but cannot serve."""


_NOT_READY = (Unavailable, "The API is not ready", "Wait a minute, then check again.")
_STATUSES: dict[int, tuple[type[KubeError], str, str]] = {
    401: (
        Unauthorized,
        "The API does not accept the login in auth/kubeconfig",
        "Use the kubeconfig that this install wrote, or put a current one in its place.",
    ),
    403: (
        Forbidden,
        "The API refused permission",
        "Ask an administrator for that permission, or use the kubeconfig that the installer wrote.",
    ),
    404: (NotFound, "The API has no such object", "It may not have been created yet."),
    409: (Conflict, "The object exists already, or has changed meanwhile", "Check again."),
    410: (Expired, "The list changed while it was being read", "Check again."),
    429: _NOT_READY,
}


def status_error(code: int, body: bytes) -> KubeError:
    """Build the error for an HTTP status. The body is usually a Status object."""
    try:
        status = Data(json.loads(body))
    except (ValueError, RecursionError):
        status = Data()
    words = " ".join(printable(status["message"].text).split())[:_LONGEST_MESSAGE].rstrip(".")
    other = _NOT_READY if code >= 500 else (KubeError, "The API rejected the request", "")
    kind, cause, next_step = _STATUSES.get(code, other)
    detail = f"HTTP {code}: {words}" if words else f"HTTP {code}"
    error = kind(f"{cause} ({detail}).", next_step)
    if isinstance(error, Expired):
        error.token = status["metadata"]["continue"].text
    return error


def certificate_error(error: ssl.SSLCertVerificationError, name: str) -> Untrusted:
    if error.verify_code == _EXPIRED:
        return Untrusted(
            "The API's certificate has expired.",
            "Check this computer's clock. If it is right, the install's first certificates, which "
            "last a day, have run out.",
        )
    if error.verify_code == _NOT_YET_VALID:
        return Untrusted(
            "The API's certificate is not valid yet.",
            "Compare this computer's clock with the clock of the one that ran the installer.",
        )
    if error.verify_code in (_OTHER_NAME, _OTHER_ADDRESS):
        return Untrusted(
            f"The API's certificate is not for {name}.",
            "Put the API's own name back as the server in auth/kubeconfig, or as tls-server-name.",
        )
    return Untrusted(
        f"The certificate of {name} is not signed by the authority in auth/kubeconfig "
        f"({error.verify_message}).",
        "Check that this directory belongs to the cluster that runs now, and that no load balancer "
        "or proxy ends TLS on the way.",
    )
