"""Finds every secret in an install directory, however deeply the installer encoded it."""

import base64
import hashlib
import json
import posixpath
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from bootmedic.core import text
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.sources import names
from bootmedic.core.sources.assets import data_url
from bootmedic.core.sources.credentials import key_rows, secrets_in, secrets_in_text
from bootmedic.core.sources.data import Data, parse_yaml
from bootmedic.core.sources.files import LARGEST_DOCUMENT, Files
from bootmedic.core.sources.logs.members import Member
from bootmedic.core.sources.logs.streams import DAMAGE
from bootmedic.core.sources.tree import Entry, FileTree, listing

_MOST_FILES = 2000
_MOST_FOLDERS = 200
_MOST_BYTES = 256 << 20
_MOST_SECRETS = 20_000
_DEEPEST_WRAPPING = 8
_LARGEST_YAML = 16 << 20
_LARGEST_STRANGER = 64 << 10  # a file of an unknown name may be the user's key or pull secret

_FOLDERS = re.compile(
    r"auth|tls|manifests|openshift|cluster-api|cluster-manifests|mirror|\.clusterapi_output"
)
_DOCUMENT = re.compile(r"\.(?:json|ya?ml|ign|tfstate|tfvars)\b|kubeconfig", re.IGNORECASE)
_WRITTEN_BY_HAND = re.compile(r"(?:-config|clouds|secure)\.ya?ml")
_HOLDS_SECRETS = re.compile(
    r"(?:^|/)(?:\.?openshift_install_state\.json|[^/]*(?:-config|clouds|secure)\.ya?ml[^/]*"
    r"|kubeconfig|metadata\.json|[^/]*\.tfvars\.json|pull[_-]?secret[^/]*|[^/]*passw(?:or)?d)$"
)
_LOG = re.compile(r"\.log\b|^log-bundle")
_IN_THE_LOG = re.compile(
    r"""(?:kubeadmin\W{0,4}, (?:and )?password|X-Auth-Token): [\\"]{0,8}([\w-]{16,}+)"""
)
_PASSWORD_FILE = re.compile(r"(?:password|passwd|token)(?:\.txt)?$", re.IGNORECASE)
_WORTH_PARSING = re.compile(r"(?i)passw|token|secret|key|auth|data:|credential|^\s*+\{")
_YAML_START = re.compile(r"(?m)^[ -]*[\w\"']+:(?: |$)")
_NEXT_DOCUMENT = re.compile(r"(?m)^---.*$")
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]{16,}+={0,2}\s*")
_BYTE_LIST = re.compile(r"(?m)(?<=:)\n(?:[ ]*+- [0-9]{1,3}+(?:\n|\Z)){4,}+")
_JSON_STRING = re.compile(r'"([^"\\\n]{0,80}+)"\s*+:\s*+("(?:[^"\\\n]|\\.)*+)')
_SETTING = re.compile(r"""(?m)^[ \t-]*+(?:export )?([\w.-]++)[ \t]*+[:=][ \t]*+(\S.*)""")
# Members of a Secret that are secret whatever they look like. Others hold names, ids and URLs.
_SECRET_MEMBER = re.compile(r"(?i)^kubeadmin$|(?<!public)(?<!public[_.-])(?<!ssh)[_.-]?key$")


def deep_secrets(tree: FileTree, cancel: CancelToken) -> set[str]:
    """Return the directory's secrets, skipping files that cannot be read. Raises Cancelled."""
    search, found = _Search(cancel), set[str]()
    in_files = (search.file(tree, *file) for file in islice(_files(tree), _MOST_FILES))
    for secret in filter(None, chain(_in_log(tree, cancel), chain.from_iterable(in_files))):
        found.add(secret)
        if len(found) >= _MOST_SECRETS:
            break
    return found


def secrets_of_member(member: Member, cancel: CancelToken) -> set[str]:
    """Return the secrets of an install file that lies among logs, as in a nested archive."""
    if not _HOLDS_SECRETS.search(member.path) or "namespaces/" in member.path:
        return set()
    try:
        with member.open() as file:
            content = file.read(LARGEST_DOCUMENT)
    except DAMAGE:
        return set()  # it is reported when the logs are read
    found = _Search(cancel).named(posixpath.basename(member.path), content)
    return set(islice(filter(None, found), _MOST_SECRETS))


def stamp_of(tree: FileTree) -> tuple[tuple[str, Entry], ...]:
    """Return a listing that changes when a file that may hold secrets does, logs excepted."""
    return tuple(islice(_files(tree), _MOST_FILES))


def _in_log(tree: FileTree, cancel: CancelToken) -> Iterator[str]:
    for line in Files(tree).lines(names.LOG):
        cancel.check()
        if "password" in line or "X-Auth-Token" in line:
            yield from _IN_THE_LOG.findall(line)


def _files(tree: FileTree) -> Iterator[tuple[str, Entry]]:
    """Yield the files at the top and in the installer's folders only: this may be a home."""
    folders = deque([""])
    for _ in range(_MOST_FOLDERS):
        if not folders:
            return
        folder = folders.popleft()
        for entry in listing(tree, folder.rstrip("/")):
            if not entry.is_folder:
                known = entry.name == names.STATE or _DOCUMENT.search(entry.name)
                largest = LARGEST_DOCUMENT if known else _LARGEST_STRANGER
                if entry.size <= largest and not _LOG.search(entry.name):
                    yield folder + entry.name, entry
            elif (folder and not entry.is_link) or _FOLDERS.fullmatch(entry.name):
                folders.append(f"{folder}{entry.name}/")


class _Search:
    def __init__(self, cancel: CancelToken) -> None:
        self._cancel = cancel
        self._seen: set[bytes] = set()  # the state file holds most things several times
        self._room = _MOST_BYTES

    def file(self, tree: FileTree, path: str, entry: Entry) -> Iterator[str]:
        try:
            with tree.open(path) as file:
                content = file.read(LARGEST_DOCUMENT)
        except OSError:
            return
        yield from self.named(entry.name, content)

    def named(self, name: str, content: bytes) -> Iterator[str]:
        yield from _in_password_file(name, content)
        yield from self._content(content, _DEEPEST_WRAPPING)
        if len(content) <= _LARGEST_STRANGER and _WRITTEN_BY_HAND.search(name):
            # As typed, since YAML takes a password's !, & or # for its own syntax.
            yield from secrets_in(_loose_members(text.decode(content)))

    def _content(self, content: bytes, depth: int) -> Iterator[str]:
        self._cancel.check()
        digest = hashlib.sha256(content).digest()
        if not content or depth < 0 or digest in self._seen or len(content) > self._room:
            return
        self._seen.add(digest)
        self._room -= len(content)
        if content.startswith(b"\x1f\x8b"):
            with suppress(zlib.error):
                content = zlib.decompressobj(wbits=31).decompress(content, LARGEST_DOCUMENT)
                self._room -= len(content)
        written = text.decode(content)
        yield from key_rows(written)
        if not _WORTH_PARSING.search(written):
            yield from secrets_in_text(written)
            yield from self._wrapped(written, depth - 1)
            return
        for document in _documents(written):
            yield from secrets_in(document)
            yield from _secret_members(document)
            for file in document["storage"]["files"]:
                source = file["contents"]["source"].text
                yield from _in_password_file(file["path"].text, data_url(source))
            for _, value in document.strings():
                yield from self._wrapped(value, depth - 1)
                if "\n" in value or value.startswith("{"):
                    yield from self._content(value.encode(errors="replace"), depth - 1)

    def _wrapped(self, value: str, depth: int) -> Iterator[str]:
        if value.startswith("data:"):
            yield from self._content(data_url(value), depth)
        elif _BASE64.fullmatch(value):
            digits = "".join(value.split()).rstrip("=")
            whole = digits[: -1 if len(digits) % 4 == 1 else None] + "=="  # it may be cut short
            yield from self._content(Data(whole).base64, depth)


def _in_password_file(name: str, content: bytes) -> Iterator[str]:
    if _PASSWORD_FILE.search(name) and len(words := text.decode(content).split()) == 1:
        yield words[0]


def _secret_members(document: Data) -> Iterator[str]:
    for item in (document, *document["items"]):
        if "Secret" not in (item["kind"].text, item["typemeta"]["kind"].text):
            continue
        plain = {name: value.text for name, value in item["stringData"].items()}
        plain |= {name: text.decode(value.base64) for name, value in item["data"].items()}
        yield from secrets_in(Data(plain))
        for name, value in plain.items():
            if _SECRET_MEMBER.search(name) and len(value.split()) == 1:
                yield value.strip()


def _documents(written: str) -> Iterator[Data]:
    if written.lstrip().startswith(("{", "[")):
        try:
            yield Data(json.loads(written))
        except (ValueError, RecursionError):
            yield _loose_members(written)
        return
    for part in _NEXT_DOCUMENT.split(_BYTE_LIST.sub(_as_base64, written)):
        document = Data()
        if len(part) <= _LARGEST_YAML and _YAML_START.search(part):
            with suppress(ValueError):
                document = parse_yaml(part).mapping
        yield document or _loose_members(part)


def _as_base64(numbers: re.Match[str]) -> str:
    """Rewrite a Cluster API dump's list of bytes as base64, which is quicker to parse."""
    content = bytes(int(number) % 256 for number in numbers[0].split()[1::2])
    return f" {base64.b64encode(content).decode()}\n"


def _loose_members(written: str) -> Data:
    """Extract names and values by pattern from a broken document, or an INI or shell file."""
    members: list[object] = [written]
    for name, value in _JSON_STRING.findall(written):
        try:
            members.append({name: json.loads(value + '"')})
        except ValueError:
            continue
    members += [{name: value.strip().strip("\"'")} for name, value in _SETTING.findall(written)]
    return Data(members)
