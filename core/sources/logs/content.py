"""Classifies a file by its first bytes."""

import re
from enum import Enum, auto

from bootmedic.core import text
from bootmedic.core.sources.install_log import parse_line
from bootmedic.core.sources.logs.members import ZIP_MAGIC, is_tar
from bootmedic.core.sources.records.unwrapping import unwrapped

HEAD = 1 << 16

_GLANCE = 4096
_MOST_LINES = 400
_MOST_UNPRINTABLE = 0.2  # consoles and old encodings have a little
_UNPRINTABLE = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_NO_ENTRIES = re.compile(r"\s*+(?:-- (?:No entries|Logs begin|Journal begins).*+\s*+)*+")
_SECRET = re.compile(
    r"PRIVATE KEY-----|PuTTY-User-Key-File|^kind: *[\"']?(?:Secret|Config)(?:List)?\b"
    r"|client-key-data|^pullSecret:|aws_secret_access_key"
    r'|"(?:auths|ignition|terraform_version|\*installconfig\.\w+)"\s*:|"kind"\s*:\s*"Secret',
    re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CLOCK = r"\d\d:\d\d:\d\d"
_JOURNAL = re.compile(
    rf"(?:[A-Z][a-z]{{2}} +\d\d? {_CLOCK}\S*"
    rf"|(?:\w{{3}} )?\d{{4}}-\d\d-\d\d[T ]{_CLOCK}\S*(?: [A-Z]{{3,4}})?)"
    r" [\w.-]+ (?:kernel|[^\s\[]+\[\d+\]):"
)
_JOURNAL_FIELD = re.compile(r'"__(?:CURSOR|REALTIME_TIMESTAMP)" ?: ?"')
_OTHER_LOG = re.compile(
    rf"\[ *\d+\.\d{{6}}\]|[IWEF]\d{{4}} {_CLOCK}|[A-Z][a-z]{{2}} +\d\d? {_CLOCK}"
    rf'|(?:\W{{0,3}}|\{{.{{0,40}}":"|\w+=")\d{{4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}'
)
# Podman, CRI-O and many operators write the same format, so the words must tell.
_INSTALLER_WORDS = re.compile(
    r"OpenShift Installer|openshift-install|Consuming .{1,60} from target directory"
    r"|Creating infrastructure resources|Waiting up to \d|[Bb]ootstrap failed to complete"
    r"|for bootstrapping to complete|[Ff]ailed to initialize the cluster|Install complete!"
    r"|[Ff]ailed (?:to wait|waiting) for Kubernetes API|Cluster operator \S+ \w+ is (?:True|False)"
    r"|failed to (?:fetch|generate|load) (?:asset|dependency|[A-Z])|from the bootstrap machine"
    r"|Destroying the bootstrap|Uninstallation complete|[Ff]ailed to apply (?:using )?Terraform"
    r"|(?:Fetching|Loading|Generating) (?:Install Config|Metadata|Cluster)|Bootstrap gather logs"
    r"|^(?:Host \S+|Cluster) validation: |Waiting for cluster install to initialize"
)
# How programs report trouble or state, where they print no time or level.
_OUTPUT = re.compile(
    r"(?i:\b(?:error|fatal|panic|warning|failed|denied|unauthorized)(?: \w+)?: \S"
    r"|\b(?:failed|unable) to \w.{0,200}: \S)|Error from server|\berror? ?=\S|rpc error|x509: "
    r"|dial tcp|[Cc]onnection (?:refused|reset|timed out)|i/o timeout|[Nn]o route to host"
    r"|context deadline exceeded|Permission denied \(|^(?:ssh|curl|kex_\w+): |^Traceback \("
    r"|^NAME(?:SPACE)? {2,}[A-Z]|^ *Active: \w+|\.service(?::| +loaded) |^(?:TASK|PLAY) \["
    r"|^\[ *(?:OK|FAILED|DEPEND) *\] |^grub(?: rescue)?>|^Entering emergency mode"
    r"|^ *(?:Conditions|Events):$|\b\w+\[\d+\]: |\b(?:Degraded|Available)(?:: |=)\w"
)


class Content(Enum):
    """The kinds of content that a file's first bytes can show."""

    EMPTY = auto()
    BINARY = auto()
    BINARY_JOURNAL = auto()
    ARCHIVE = auto()  # a zip or a tar
    OTHER_ARCHIVE = auto()
    SECRET = auto()
    JOURNAL_EXPORT = auto()
    JOURNAL_JSON = auto()
    INSTALLER = auto()
    JOURNAL = auto()
    LOG = auto()  # of some other kind, or of several
    OUTPUT = auto()  # of a program, without a log's times or levels
    TEXT = auto()


_FORMATS = {
    b"LPKSHHRH": Content.BINARY_JOURNAL,
    b"7z\xbc\xaf\x27\x1c": Content.OTHER_ARCHIVE,
    b"Rar!\x1a\x07": Content.OTHER_ARCHIVE,
    b"\x04\x22\x4d\x18": Content.OTHER_ARCHIVE,  # LZ4
    b"\x7fELF": Content.BINARY,
    b"%PDF-": Content.BINARY,
}


def glance(head: bytes) -> Content:
    """Classify a file quickly: unlike `examine`, this calls every text log TEXT."""
    if head.startswith((b"__CURSOR=", b"__REALTIME_TIMESTAMP=")):
        return Content.JOURNAL_EXPORT
    if head.startswith(ZIP_MAGIC) or is_tar(head):
        return Content.ARCHIVE
    for magic, content in _FORMATS.items():
        if head.startswith(magic):
            return content
    start = text.decode(head[:_GLANCE])
    # journalctl writes an entry's fields in any order, so a long message may come first.
    if start.lstrip().startswith("{") and _JOURNAL_FIELD.search(text.decode(head)):
        return Content.JOURNAL_JSON
    if _JOURNAL.match(start) or _OTHER_LOG.match(start):  # a bundle has thousands of these
        return Content.TEXT
    if len(head) < HEAD and _NO_ENTRIES.fullmatch(text.decode(head)):
        return Content.EMPTY
    unprintable = len(_UNPRINTABLE.findall(start)) >= len(start) * _MOST_UNPRINTABLE
    # A log may start with line noise, or quote a secret.
    if (unprintable or _SECRET.search(start)) and _kind_of_log(head) is Content.TEXT:
        return Content.BINARY if unprintable else Content.SECRET
    return Content.TEXT


def examine(head: bytes) -> Content:
    if (content := glance(head)) is Content.TEXT:
        content = _kind_of_log(head)
    if content is not Content.TEXT:
        return content
    written = text.decode(head)
    if _SECRET.search(written):
        return Content.SECRET
    lines = (each for line in written.split("\n")[:_MOST_LINES] for each in unwrapped(line))
    return Content.OUTPUT if any(map(is_output, lines)) else content


def is_output(line: str) -> bool:
    return bool(_OUTPUT.search(line, 0, _GLANCE))


def is_stamped(line: str) -> bool:
    """Return whether the line begins with a time stamp, as logs write it."""
    return bool(_JOURNAL.match(line) or _OTHER_LOG.match(line))


def as_typed(copied: str) -> str:
    """Remove the colours and no-break spaces that a terminal or a web page adds."""
    return _COLOUR.sub("", copied).replace("\xa0", " ")


def _kind_of_log(head: bytes) -> Content:
    plain = as_typed(text.decode(head))
    lines = [line for line in plain.split("\n") if line.strip() and line[:3] != "-- "]
    lines = lines[:_MOST_LINES]
    others = [line for line in lines if not _JOURNAL.match(line)]
    if len(others) < len(lines):
        unindented = sum(not line[0].isspace() for line in others)
        return Content.LOG if unindented > len(lines) / 10 else Content.JOURNAL
    records = [record for line in lines for each in unwrapped(line) if (record := parse_line(each))]
    if any(_INSTALLER_WORDS.search(record.message) for record in records):
        return Content.INSTALLER
    return Content.LOG if records or any(map(_OTHER_LOG.match, lines)) else Content.TEXT
