import base64
import gzip
import json
import lzma
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, repeat

import pytest
import yaml

from bootmedic.core.model.bundle import Redaction
from bootmedic.core.model.logs import LogKind
from bootmedic.core.redaction.found import LONGEST
from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.redaction.stream import BLOCK, StreamRedactor, Uninspectable
from bootmedic.core.signatures.rulebook import load_rulebook

SECRET = "canary-registry-token-5f1c9a"
STREAM = StreamRedactor(Redactor([SECRET, "867530", "one=two", "never-again"]))
STAMP = "Jan 02 03:04:05 bootstrap bootkube.sh[71]: "
NOISE = random.Random(1).randbytes(4000)
BODY = base64.encodebytes(NOISE[:300]).decode().split()
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]


def b64(data):
    return base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()


def cleaned(text):
    """Also holds every case to what is promised of them all."""
    data = text if isinstance(text, bytes) else text.encode()
    result = b"".join(STREAM.clean([data], lambda _: None))
    assert result.count(b"\n") == data.count(b"\n")
    assert list(STREAM.leaks([result])) == []
    return result if isinstance(text, bytes) else result.decode()


def stamped(lines):
    return "".join(f"{STAMP}{line}\n" for line in lines)


def test_each_secret_is_noted_once_with_its_line():
    text, notes = f"fine\n{SECRET}\n{stamped(KEY)}http://me:pa55@example.com".encode(), []

    list(STREAM.clean([text], notes.append))

    kinds = {2: "known secret", 3: "private key", 3 + len(KEY): "password in a URL"}
    assert notes == list(STREAM.leaks([text])) == [Redaction(*item) for item in kinds.items()]


@pytest.mark.parametrize("lines", [KEY, KEY[:3], KEY[2:]], ids=["whole", "no end", "no start"])
def test_a_key_in_a_journal_goes_and_its_neighbours_stay(lines):
    other = "pulling sha256:" + "0123456789abcdef" * 4
    text = stamped(["before", *lines[:2], other, *lines[2:], "it failed"])

    masks = [MASK] * len(lines)
    assert cleaned(text) == stamped(["before", *masks[:2], other, *masks[2:], "it failed"])


def test_wrapped_base64_in_a_journal_goes_and_the_next_message_stays():
    lines = base64.encodebytes(b"x" * 45 + SECRET.encode() + b"y" * 41).decode().split()

    assert cleaned(stamped([*lines, "Error: no"])) == stamped([MASK, MASK, "Error: no"])


def test_a_byte_list_in_a_journal_goes():
    assert cleaned(stamped(f"- {n}" for n in SECRET.encode())) == stamped([f"- {MASK}"] * 28)


def objects(value):
    secret = {"apiVersion": "v1", "data": {"a": value, "b": value}, "kind": "Secret"}
    return {
        "items": [
            {**secret, "metadata": {"name": "one"}},
            {"data": {"a": "stays"}, "kind": "ConfigMap"},
            {"metadata": {"name": "two"}, "stringData": {"a": value}, "type": "Opaque"},
            {"kind": "Secret", "metadata": {"labels": {"a": "b"}}, "data": {"a": value}},
            {"env": [{"name": "DB_PASSWORD", "value": value}, {"name": "A", "value": "stays"}]},
        ]
    }


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda value: json.dumps(value, indent=4),
        lambda value: json.dumps({"annotation": json.dumps(value)}),
        lambda value: yaml.safe_dump(value, sort_keys=False),
        lambda value: json.dumps({"manifest": yaml.safe_dump(value)}),
        lambda value: stamped(yaml.safe_dump(value).splitlines()),
    ],
    ids=["JSON", "indented", "JSON in JSON", "YAML", "YAML in JSON", "YAML in a journal"],
)
def test_secret_objects_and_variables_lose_their_values_only(write):
    assert cleaned(write(objects("Zq8xW3vK"))) == write(objects("VALUE")).replace("VALUE", MASK)


def test_a_block_of_text_in_a_secret_goes():
    text = "kind: Secret\nstringData:\n  a: |\n    @\n\n    @\n---\ndata:\n  b: stays\n"

    assert cleaned(text.replace("@", "one: two")) == text.replace("@", MASK)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("log in with @.", "Canry-k7Qw2-Zx9Vb-3mNp4"),
        ("{Name:IRONIC_PASSWORD Value:@ ValueFrom:nil}", "a b"),
        ("env: [{name: DB_PASSWORD, value: @}, {name: DB_HOST, value: db}]", "Xy7qz"),
        ("- {name: 'DB_PASSWORD', value: '@'}", "a, b}"),
        ('{value: "@", name: API_TOKEN}, {value: db, name: DB_HOST}', "a, b"),
        ("EnvVar{Name:IRONIC_PASSWORD,Value:@,ValueFrom:nil,}", "a b"),
        ("AZURE_SECRET=@ b", "Zq8x"),
        ("https://example.com/a?temp_url_sig=@&b=1", "0a1b2c"),
        ("core:@:19000", "$6$salt$" + "Zq8x" * 9),
        ("saw @", "ghp_" + "Zq8x" * 9),
        ("cannot read @", b64(lzma.compress(b"anything"))),
        ("too large @", b64(gzip.compress(bytes(5 << 20), mtime=0))),
        ("cut short @", b64(gzip.compress(NOISE, mtime=0)[:900])),
        ("too long @ end", b64("some text " * LONGEST)),
        ("in UTF-16 @", b64(SECRET.encode("utf-16"))),
        ("?fieldSelector=metadata.name%3D@&a", "one%3Dtwo"),
        ("in colour @", f"{SECRET[:4]}\x1b[1m{SECRET[4:]}"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_more_that_goes(template, secret):
    assert cleaned(template.replace("@", secret)) == template.replace("@", MASK)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        {"password": "ends in \\"},
        {"message": "password='never closed"},
        {"message": 'password: "never closed'},
        {"message": "no token: "},
        {"message": KEY[0]},
        {"message": "\n".join(KEY)},
        {"message": f"é\n{b64(SECRET)}\n"},
        {"message": "\never-again"},
        {"number": 18675309},
        {"bytes": list(SECRET.encode())},
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_json_stays_json(value, indent):
    result = json.loads(cleaned(json.dumps({**value, "last": 1}, indent=indent)))

    assert len(result) == 2 and 1 in result.values()


def test_what_holds_no_secret_passes_unchanged():
    certificate = "\n".join(KEY).replace("RSA PRIVATE KEY", "CERTIFICATE")
    text = (
        f"{certificate}\r\n{b64(certificate)}\n{b64(gzip.compress(certificate.encode()))}\n"
        "pod/multus-admis-sions-x7k2p a%20b 101 102 103 104\n"
    ).encode() + "café \x01\x02".encode()

    assert cleaned(text) == text


def test_every_rule_still_knows_its_examples():
    book = load_rulebook()
    for rule in book.rules.values():
        kind = next(iter(rule.logs), LogKind.OTHER)
        for line in map(str.encode, rule.matches):
            assert book.judge(cleaned(line), kind) == book.judge(line, kind), line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_wide_text_is_converted(encoding):
    chunks = (bytes([byte]) for byte in ("\ufeff" + f"é {SECRET}\n" * 20).encode(encoding))

    assert b"".join(STREAM.clean(chunks, lambda _: None)).decode() == f"é {MASK}\n" * 20


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("before", [b"", b"a line in UTF-8\n" + bytes(5000)], ids=len)
def test_wide_text_is_redacted_wherever_it_starts(before, encoding):
    result = cleaned(before + (f"it is {SECRET}\n" * 20).encode(encoding))

    assert result.count(f"it is {MASK}\n".encode()) == 20 and b"\0" not in result


@pytest.mark.parametrize(
    "data",
    [gzip.compress(b"text"), lzma.compress(b"text"), NOISE, b"text\n" * 999 + NOISE],
    ids=["gzip", "xz", "binary", "binary after text"],
)
def test_what_is_not_text_is_refused(data):
    with pytest.raises(Uninspectable, match=r"compressed|binary"):
        list(STREAM.clean([data], lambda _: None))
    assert list(STREAM.leaks([data]))


def test_an_endless_line_comes_out_as_it_goes_in():
    pieces = STREAM.clean(repeat(f"{'word ' * 9000}{SECRET} ".encode()), lambda _: None)

    for _, piece in zip(range(3), pieces, strict=False):
        assert len(piece) < 3 * BLOCK and b"canary" not in piece


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
@pytest.mark.slow
def test_a_blob_of_several_blocks_is_masked_to_its_end(encode):
    blob = encode(gzip.compress(random.Random(2).randbytes(BLOCK * 8 // 5), 0)).rstrip()

    assert set(cleaned(b"before: " + blob + b"\n. after").split()) == {
        *(b"before:", MASK.encode(), b".", b"after")
    }


@pytest.mark.slow
def test_a_byte_list_of_several_blocks_is_masked_to_its_end():
    text = b"bytes: [" + b"101, 10, 99, 100, 120, " * (BLOCK // 9) + b"5] after"

    assert cleaned(text).translate(None, b"0, ") == b"bytes:[]after"


@pytest.mark.slow
def test_one_line_of_json_of_several_blocks_stays_json():
    items = [{"text": "word " * 9999, "note": "token='a", "n": 18675309}] * (BLOCK // 18000)

    assert len(json.loads(cleaned(json.dumps(items)))) == len(items)


def test_a_small_value_beside_a_huge_one_is_still_known_to_be_a_secrets():
    text = json.dumps({"data": {"a": "Zq8x", "b": b64("text " * LONGEST)}, "kind": "Secret"})

    assert json.loads(cleaned(text))["data"] == {"a": MASK, "b": MASK}


def test_threads_share_a_redactor_that_goes_on_learning():
    redactor = Redactor()
    stream = StreamRedactor(redactor)

    def work(number):
        redactor.learn([secret := f"value-{number}-x"])
        return b"".join(stream.clean(chain([b"saw "], [secret.encode()]), lambda _: None))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(16))) == {f"saw {MASK}".encode()}


def logged_json(value):
    return "\n".join(STAMP + line for line in json.dumps(value, indent=1).splitlines())


def test_a_large_secret_in_a_log_is_masked_though_a_window_ends_within_a_stamp():
    values = {f"file-{number:03}": f"Zq8x{number:03} " + "- " * 1000 + "." for number in range(400)}
    text = "a line\n" * ((BLOCK - 300_000) // 7) + logged_json({"data": values, "kind": "Secret"})
    cut = text.index(STAMP, BLOCK) + len("Jan 02 03:")
    chunks = [
        text[: BLOCK // 2 - 9],
        text[BLOCK // 2 - 9 : BLOCK - 18],
        text[BLOCK - 18 : cut],
        text[cut:],
    ]

    result = b"".join(STREAM.clean(map(str.encode, chunks), lambda _: None))

    assert b"Zq8x" not in result and result.count(b"file-") == 400


@pytest.mark.parametrize("order", [("data", "kind"), ("kind", "data")])
@pytest.mark.parametrize("write", [json.dumps, partial(json.dumps, indent=1), yaml.dump])
@pytest.mark.parametrize("kind", ["Secret", "ConfigMap"])
def test_a_large_objects_kind_decides_on_all_its_values(kind, write, order):
    values = {f"file-{number:03}": f"Zq8x{number:03} " + "- " * 1000 + "." for number in range(400)}
    whole = {"data": values, "kind": kind}
    options = {"sort_keys": False, "width": 9999} if write is yaml.dump else {}
    before = "a line\n" * ((BLOCK - 300_000) // 7)  # so that a window ends within the object
    text = before + write({key: whole[key] for key in order}, **options) + "\n"
    chunks = [text[at : at + 4096].encode() for at in range(0, len(text), 4096)]

    result = b"".join(StreamRedactor(Redactor()).clean(chunks, lambda _: None)).decode()

    assert result.count("Zq8x") == (0 if kind == "Secret" else 400)
    assert result.count("file-") == 400


@pytest.mark.parametrize(
    "stamp",
    [
        STAMP,
        "Thu 2026-01-01 03:04:05 UTC node tool.service[7]: ",
        "[   12.345678] node tool[7]: ",
        "2026-01-02T03:04:05.123456789+00:00 stdout F ",
        "2026-01-02T03:04:05.123456789Z ",
    ],
)
@pytest.mark.parametrize("write", [partial(json.dumps, indent=2), yaml.dump])
@pytest.mark.parametrize(
    "printed",
    [{"data": {"key": "Zq8x"}, "kind": "Secret"}, [{"name": "DB_PASSWORD", "value": "Zq8x"}]],
)
def test_an_object_that_a_log_prints_line_by_line_loses_its_secret(printed, write, stamp):
    text = "".join(f"{stamp}{line}\n" for line in write(printed).splitlines())

    result = b"".join(STREAM.clean([text.encode()], lambda _: None)).decode()

    assert result == text.replace("Zq8x", MASK)
