"""Classifies a file by its name alone."""

import re
from datetime import UTC, datetime, tzinfo

from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import LogKind

_ARCHIVE = re.compile(
    r"\.(tar( ?\(\d+\))?(\.(gz|xz|bz2|zstd?))?|tgz|txz|tbz2?|tzst|zip)$", re.IGNORECASE
)
_COMPRESSED = re.compile(r"\.(gz|xz|bz2|zstd?)$", re.IGNORECASE)
_BUNDLE = re.compile(r"log-bundle|agent-gather|must[-_]?gather|^inspect\.local", re.IGNORECASE)
_LOG = re.compile(r"\.(logs?|export)([.-][\d.-]+|\.txt)?$", re.IGNORECASE)
_TEXT = re.compile(r"\.(txt|out|err)$", re.IGNORECASE)
_PRIVATE = re.compile(
    r"kubeconfig|passw|passphrase|api[-_]?key|secret|credential|token|^id_[a-z0-9]+|tfstate|tfvars"
    r"|_state\.json|\.(key|pem|ppk|p12|pfx|ign|env)$",
    re.IGNORECASE,
)
_NO_LOG = re.compile(
    r"\.(ya?ml|toml|conf|ini|xml|html?|md|sh|py|go|tf|crt|pub|inspect|iso|img|qcow2|ova|bak"
    r"|docx|xlsx|pptx|od[tsp]|jar|whl)$"
    r"|^(timestamp|version|openshift-install|oc|kubectl|metadata\.json)$",
    re.IGNORECASE,
)
_JSON = re.compile(r"\.json$", re.IGNORECASE)
_OTHER_ARCHIVE = re.compile(r"\.(7z|rar|lz4)$", re.IGNORECASE)
_BUNDLE_STAMP = re.compile(r"log-bundle-(\d{14})(?!\d)")
_AGENT_STAMP = re.compile(r"agent-gather-(\d{8})-(\d{6})(?:UTC|GMT)")

_BOOTSTRAP_UNITS = "bootkube|release-image|node-image|approve-csr|crio-configure|ironic"
_UNITS = f"{_BOOTSTRAP_UNITS}|kubelet|crio|sshd|journal(?:ctl)?|machine-config-daemon-firstboot"
_HOST = r"bootstrap|(?:master|control-plane|arbiter|worker|compute)(?:[-_]?\d+)?"


def _word(choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", re.IGNORECASE)


_CONSOLE_NAME = _word(r"serial|console(?!-operator)")
_JOURNAL_NAME = _word(_UNITS)
_BOOTSTRAP_NAME = _word(_BOOTSTRAP_UNITS)
_HOST_NAME = _word(_HOST)
_SOURCE_NAME = re.compile(rf"(?:{_UNITS}|{_HOST}|serial|console|service|[\d_.-])++txt")
_LOGS_NAME = _word(rf"logs?|journals?|journalctl|serial|gather|{_HOST}")


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def is_other_archive(name: str) -> bool:
    """Return whether the name is that of a kind of archive that is not read."""
    return bool(_OTHER_ARCHIVE.search(name))


def suggests_logs(name: str) -> bool:
    """Return whether the name of an archive or a folder suggests that it holds logs."""
    return is_bundle(name) or bool(_LOGS_NAME.search(name))


def is_bundle(name: str) -> bool:
    """Return whether an archive or a folder is named as a log bundle or a gather."""
    return bool(_BUNDLE.search(name))


def is_log(name: str) -> bool:
    return bool(_LOG.search(_COMPRESSED.sub("", name)))


def is_text(name: str) -> bool:
    return bool(_TEXT.search(_COMPRESSED.sub("", name)))


def may_be_note(name: str) -> bool:
    """Return True for a .txt, unless it is named only for its source: `worker-2-console.txt`."""
    plain = _COMPRESSED.sub("", name).lower()
    only_source = kind_of(name) is not LogKind.OTHER and _SOURCE_NAME.fullmatch(plain)
    return plain.endswith(".txt") and (plain == "console.txt" or not only_source)


def is_json(name: str) -> bool:
    return bool(_JSON.search(_COMPRESSED.sub("", name)))


def may_be_log(name: str) -> bool:
    plain = _COMPRESSED.sub("", name)
    return is_log(name) or not (name[0] == "." or _PRIVATE.search(plain) or _NO_LOG.search(plain))


def is_private(name: str) -> bool:
    return not is_log(name) and bool(_PRIVATE.search(name))


def stem(name: str) -> str:
    return _LOG.sub("", _COMPRESSED.sub("", _ARCHIVE.sub("", name))).removesuffix(".txt") or name


def kind_of(name: str) -> LogKind:
    if _CONSOLE_NAME.search(name):
        return LogKind.CONSOLE
    return LogKind.JOURNAL if _JOURNAL_NAME.search(name) else LogKind.OTHER


def host_in(name: str) -> str | None:
    if match := _HOST_NAME.search(name):
        return match[0].lower()
    return "bootstrap" if _BOOTSTRAP_NAME.search(name) else None


def role_of(host: str | None) -> Role | None:
    if not (match := _HOST_NAME.search(host or "")):
        return None
    word = match[0].lower()
    if word == "bootstrap":
        return Role.BOOTSTRAP
    return Role.WORKER if word.startswith(("worker", "compute")) else Role.MASTER


def gathered_at(name: str, local: tzinfo | None) -> datetime | None:
    """Parse the time in a bundle's name. The installer writes it in its `local` zone."""
    if match := _BUNDLE_STAMP.search(name):
        digits, zone = match[1], local
    elif match := _AGENT_STAMP.search(name):
        digits, zone = match[1] + match[2], UTC
    else:
        return None
    try:
        return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=zone)
    except ValueError:
        return None
