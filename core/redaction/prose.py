"""Tells the start of an error message, or a Secret's name, from a secret made of letters."""

import re

from bootmedic.core.redaction.aliases.vocabulary import is_common, is_stock

_FAULTS = """bad blank canceled cancelled conflict denied disabled empty err error errors exceeded
exception expired expires expiry fail failed failure fault forbidden illegal incomplete incorrect
insufficient invalid locked malformed mismatch missing no not refused rejected required revoked
throttled throttling timed timeout unable unauthenticated unauthorized unavailable undefined
unexpected unknown unrecognized unset unsupported wrong"""
# How the messages of Go, Kubernetes, PAM and the clouds begin. None is a usual password.
_OPENERS = """a accepted access account all already an and are asn1 at attempt auth authentication
authorization base64 bcrypt bytes can cannot cant change changed check client command configmap
configmaps connect connection context could couldn couldnt creating crypto deadline decode decoding
decrypt decryption delete deprecated dial did didn do does doesn duplicate either encoding end enter
entered eof etcdserver exec exit expected failing fetching field file for found from generated get
getting got has hashing head hidden http http2 https if in inappropriate input interrupt interrupted
internal io is it json key length line loading lookup lstat may mkdir must need needs net nil none
oauth2 object of ok omitted on only open operation or parse parsing patch pem permission please post
prompt provided proxyconnect put read reading received redacted remote request requires reset
resource response retrieving retry retrying rpc saved secrets see server set should skipped skipping
ssh stat status strconv string success successful successfully syntax that the there this tls to too
try trying type unchanged unmarshal updated use used user username using valid validation value
verification waiting warning was when while will with write x509 yaml you your"""
# Secrets of one word that OpenShift, or a manual that people follow, creates.
_SECRET_NAMES = """alertmanager builder cacert certs cloudcreds creds deployer dockercfg
dockerconfigjson grafana htpass htpasswd kubeadmin kubeconfig ldap mariadb mysql postgresql
prometheus pullsecret quay redis regcred signer telemeter thanos webhook"""
_FAULT_WORDS = frozenset(_FAULTS.split())
_MESSAGE_WORDS = _FAULT_WORDS | frozenset(_OPENERS.split())
_NAMES = frozenset(_SECRET_NAMES.split())

_START = re.compile(
    rb"""(?P<word>\w{1,60}+)(?:(?P<link>: )|(?P<call>\()|(?:'t)?[:.,]?(?:[\s"\\]|\Z))"""
    rb"(?P<next>[a-z]{1,20}\b)?"
)
_STATUS = re.compile(rb"""(?:Invalid|Required|Unsupported) value|[1-5]\d\d\b(?![^\s"\\,])""")
_NUMBERED_CODE = re.compile(r"[A-Z]{2,}\d{5,}")
_CODE_PART = re.compile(r"[A-Z][a-z]+|[A-Z]{2,}(?![a-z])|[a-z]+")
_CAPITALISED = re.compile(r"(?:[A-Z][a-z]{2,}+|[A-Z]{2,4}(?![a-z])|Id|No|To|In|Of)++")
_LONGEST_WORD = 15


def starts_a_message(data: bytes, start: int, *, after_password: bool) -> bool:
    """Return whether a message starts here. After `password`, a plain word is not enough."""
    if _STATUS.match(data, start):
        return True
    if not (match := _START.match(data, start)):
        return False
    word = match["word"].decode()
    if _is_error_code(word) or (_is_plain(word) and word.lower() in _MESSAGE_WORDS):
        return True
    if after_password:
        if match["link"] and _NUMBERED_CODE.fullmatch(word):
            return True
        # What a rule looks for stays, or the diagnosis would change.
        return bool(match["next"] and is_common(f"{word} {match['next'].decode()}"))
    if match["link"] or match["call"]:
        return True
    readable = _is_plain(word) or _CAPITALISED.fullmatch(word)
    return bool(readable) and word.isalpha() and len(word) <= _LONGEST_WORD


def is_only_a_message(text: bytes) -> bool:
    """Return whether a line's rest is a message: `authentication failed`, `ExpiredToken`."""
    words = text.decode(errors="replace").removesuffix(".").split()
    if len(words) == 1:
        return _is_error_code(words[0])
    lowered = {word.lower() for word in words}
    return lowered <= _MESSAGE_WORDS and bool(lowered & _FAULT_WORDS)


def names_a_secret(word: bytes) -> bool:
    """Return whether a word of small letters is one by which clusters name a Secret."""
    name = word.decode()
    return name in _NAMES or name in _MESSAGE_WORDS or is_stock(name) or is_common(name)


def _is_plain(word: str) -> bool:
    return word[1:] == word[1:].lower() or word.isupper()


def _is_error_code(word: str) -> bool:
    """Return whether the word is an error code, such as AccessDenied or invalid_grant."""
    parts = [part.lower() for part in _CODE_PART.findall(word)]
    if len(parts) < 2 or "".join(parts) != word.replace("_", "").lower():
        return False
    if parts[-1] in ("error", "exception"):
        return True
    unknown = [part for part in parts if part not in _MESSAGE_WORDS and not is_common(part)]
    return not unknown and any(part in _FAULT_WORDS for part in parts)
