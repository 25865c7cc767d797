"""Secrets under random stacks of encodings, sought again by a decoder that shares no code."""

import base64
import gc
import gzip
import json
import logging
import os
import random
import re
import textwrap
import zlib
from urllib.parse import quote, unquote_to_bytes

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from bootmedic.core.crash import describe_crash
from bootmedic.core.own_log.handler import keeping_log
from bootmedic.core.redaction import stream
from bootmedic.core.redaction.found import LONGEST
from bootmedic.core.redaction.redactor import Redactor

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("PLANTED_SECRETS", "300")))
LEARNED = ["Canry-k7Qw2-Zx9Vb", 'Tr0ub "é"&d/r', "hunter2", "0123456789abcdef" * 2, "a\\b<c>d?"]
UNKNOWN = "Zq8xW3vK9pLm2RtY" * 4
SHAPED = [
    f"-----BEGIN EC PRIVATE KEY-----\n{UNKNOWN}\n-----END EC PRIVATE KEY-----",
    json.dumps({"auths": {"example.com": {"auth": UNKNOWN}}}),
    json.dumps({"data": {"a": UNKNOWN}, "kind": "Secret"}),
    f"https://me:{UNKNOWN}@example.com",
    f"https_proxy=me@example.com:a#{UNKNOWN}@example.com",
    f"oc login -u me -p {UNKNOWN}",
    f"{{User:me Password:a;{UNKNOWN}}}",
]
STREAM = stream.StreamRedactor(Redactor(LEARNED))
FILLER = b"Jan 02 03:04:05 bootstrap systemd[1]: Started a unit.\n"


def b64(data):
    return base64.b64encode(data).decode()


ENCODINGS = {
    "JSON": lambda text: json.dumps(text),
    "Go's JSON": lambda text: json.dumps(text, ensure_ascii=False).replace("&", "\\u0026"),
    "percent": lambda text: quote(text, safe=""),
    "data URL": lambda text: "data:," + quote(text),
    "base64": lambda text: b64(text.encode()),
    "URL-safe": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "wrapped": lambda text: "\n" + "\n".join(textwrap.wrap(b64(text.encode()), 64)) + "\n",
    "gzip": lambda text: "data:;base64," + b64(gzip.compress(text.encode(), mtime=0)),
    "zlib": lambda text: b64(zlib.compress(text.encode())),
    "hex": lambda text: text.encode().hex(),
    "spaced hex": lambda text: f"<{text.encode().hex(':').upper()}>",
    "base32": lambda text: base64.b32encode(text.encode()).decode(),
    "Go's bytes": lambda text: f"[{' '.join(map(str, text.encode()))}]",
    "JSON bytes": lambda text: json.dumps(list(text.encode())),
    "YAML bytes": lambda text: "\n" + "".join(f"  - {byte}\n" for byte in text.encode()),
}


def decodings(data):
    yield unquote_to_bytes(data)
    for string in re.findall(rb'"(?:[^"\\]|\\.)*"', data):
        try:
            yield json.loads(string).encode()
        except ValueError:
            continue
    for run in re.findall(rb"[\w+/-]{6,}", data.replace(b"\n", b"")):
        for skipped in range(4):
            yield base64.urlsafe_b64decode(run[skipped:] + b"A" * ((skipped - len(run)) % 4))
    for run in re.findall(rb"(?:\d{1,3}\b[\s,-]*){4,}", data):
        yield bytes(int(number) % 256 for number in re.findall(rb"\d+", run))
    for run in re.findall(rb"(?:[0-9a-fA-F]{2}:?){4,}", data):
        yield bytes.fromhex(run.replace(b":", b"").decode())
    for run in re.findall(rb"[A-Z2-7]{8,}", data):
        yield base64.b32decode(run + b"A" * (-len(run) % 8))
    if (start := 0 if data.startswith(b"x\x9c") else data.find(b"\x1f\x8b")) >= 0:
        try:
            yield zlib.decompressobj(47).decompress(data[start:])
        except zlib.error:
            return


def reveals(data, secret, depth):
    layer = {data}
    for _ in range(depth):
        layer |= {decoded for text in layer for decoded in decodings(text)}
    return any(secret.encode() in text for text in layer)


def planted(dice):
    text = dice.choice([*LEARNED, *SHAPED])
    secret = text if text in LEARNED else UNKNOWN
    stack = dice.choices(list(ENCODINGS), k=dice.randrange(5))
    for name in stack:
        text = ENCODINGS[name](dice.choice(["", " ", "x ", "ab "]) + text + dice.choice(["", " y"]))
    return secret, f"saw {text} here, too\n".encode(), stack


def in_chunks(data, dice, largest):
    start = 0
    while start < len(data):
        yield data[start : (start := start + dice.randint(1, largest))]


def test_no_stack_of_encodings_hides_a_secret():
    for seed in SEEDS:
        dice = random.Random(seed)
        secret, data, stack = planted(dice)
        depth = len(stack) + stack.count("gzip") + stack.count("zlib")

        result = b"".join(STREAM.clean(in_chunks(data, dice, 99), lambda _: None))

        assert reveals(data, secret, depth), ("the decoder is blind", seed, stack)
        assert not reveals(result, secret, depth), (seed, stack)
        assert result.count(b"\n") == data.count(b"\n"), (seed, stack)
        assert result.startswith(b"saw ") and result.endswith(b" here, too\n"), (seed, stack)
        assert not list(STREAM.leaks([result])), (seed, stack)


@pytest.mark.parametrize("seed", range(0, 90, 30))
def test_none_reaches_the_log_or_a_crash_report(seed, tmp_path, capsys):
    cases = [planted(random.Random(each)) for each in range(seed, seed + 30)]
    gc.collect()  # or the log asks the redactors of all the earlier tests too
    log, reports = logging.getLogger("bootmedic.test"), []

    with keeping_log(tmp_path, "test", debug=True):
        for number, (_, data, _) in enumerate(cases):
            log.debug("%d: %s", number, data.decode())
            log.error("%d: failed", number, exc_info=ValueError(data.decode()))
            reports.append(describe_crash(ValueError(data.decode())))

    (file,) = (tmp_path / "logs").iterdir()
    for text in (file.read_text(encoding="utf-8"), capsys.readouterr().err):
        messages = re.sub(r"(?m)^\S+ - \w+ test: ", "", text)
        entries = re.split(r"(?m)^\d+: (?=saw )", messages)[1:]
        for (secret, _, stack), entry, report in zip(cases, entries, reports, strict=True):
            depth = len(stack) + stack.count("gzip") + stack.count("zlib")
            assert "ValueError: saw " in entry and report.startswith("ValueError: saw ")
            assert not reveals(f"{entry}\n{report}".encode(), secret, depth), stack


@pytest.mark.parametrize("seed", range(3))
def test_it_does_not_matter_where_the_blocks_end(seed, monkeypatch):
    dice = random.Random(seed)
    data = b"".join(planted(dice)[1] + FILLER * dice.randrange(1, 99) for _ in range(120))
    at_once, notes = [], []
    expected = b"".join(STREAM.clean([data], at_once.append))
    monkeypatch.setattr(stream, "BLOCK", LONGEST // 2)

    pieces = list(STREAM.clean(in_chunks(data, dice, 9999), notes.append))

    assert len(pieces) > 2 and all(piece.endswith(b"\n") for piece in pieces)
    assert b"".join(pieces) == expected
    assert {note.line for note in notes} == {note.line for note in at_once}


@pytest.mark.parametrize("write", [b64, bytes.hex, lambda data: json.dumps(list(data))])
@pytest.mark.parametrize("form", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL])
@pytest.mark.parametrize("curve", [None, ec.SECP256R1(), ec.SECP384R1()], ids=["RSA", "256", "384"])
def test_a_key_without_its_pem_lines_goes_and_its_public_half_stays(write, form, curve):
    key = ec.generate_private_key(curve) if curve else rsa.generate_private_key(65537, 1024)
    private = write(key.private_bytes(Encoding.DER, form, NoEncryption()))
    public = write(key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))

    result = Redactor().whole(f"a {private} b {public} c")

    assert re.fullmatch(rf"a \[(redacted|\[redacted\])\] b {re.escape(public)} c", result)
