import base64
import json
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus, PublicKey
from bootmedic.core.model.observation import (
    Attempt,
    ConnectStage,
    HostKeyChange,
    HostReachability,
    Journal,
    RouteKind,
    Step,
)
from bootmedic.core.model.safe_text import Name
from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.text import printable

SECRET = 'Tr0ub "é"&d/r'
VALUE = "Zq8xW3vK9pLm2RtY"


def b64(text):
    return base64.b64encode(text.encode()).decode()


def in_json(text, **options):
    return json.dumps(text, **options)[1:-1]


def pem(kind):
    return f"-----BEGIN {kind}-----\n{VALUE}\n-----END {kind}-----"


SPELLINGS = {
    "plain": SECRET,
    "JSON": in_json(SECRET),
    "JSON twice": in_json(in_json(SECRET)),
    "Go's %q": in_json(SECRET, ensure_ascii=False),
    "Go's JSON": in_json(SECRET, ensure_ascii=False).replace("&", "\\u0026"),
    "percent": quote(SECRET),
    "form": quote_plus(SECRET),
    **{f"base64 after {n}": b64("x" * n + SECRET + "tail") for n in range(3)},
    "four layers": b64(quote(b64(f"a {b64('me:' + SECRET)}") + "=")),
    "Go's bytes": " ".join(map(str, SECRET.encode())),
    "YAML bytes": "\n  - ".join(map(str, SECRET.encode())),
    "coloured": f"{SECRET[:4]}\x1b[1m{SECRET[4:]}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_learned_secret_goes_however_it_is_spelt(spelling):
    assert Redactor([SECRET]).text(f"saw {SPELLINGS[spelling]} here") == f"saw {MASK} here"


@pytest.mark.parametrize(
    ("secrets", "text", "expected"),
    [
        (["abcdef", "defghi"], "<abcdefghi>", f"<{MASK}>"),
        (["abcd"], "password=abcdEFGH x", f"password={MASK} x"),
        (["abcd"], "https://me:abcdEFGH@example.com", f"https://me:{MASK}@example.com"),
        (["my9token"], f"my9token={VALUE}", f"{MASK}={MASK}"),
        (["hunter2", "dact"], f"hunter2 {MASK}", f"{MASK} {MASK}"),
        (["one\r\ntwo"], "one\r\ntwo", MASK),
        (["hunter2"], b64("me:hunter2"), MASK),
        (["", "a", "Password", "\r\r\r\r"], "a bad Password", "a bad Password"),
    ],
)
def test_awkward_secrets(secrets, text, expected):
    assert Redactor(secrets).text(text) == expected


def test_a_secret_learned_later_goes_from_text_already_seen():
    redactor = Redactor(["first-one"])
    assert redactor.text(f"first-one {VALUE}") == f"{MASK} {VALUE}"

    redactor.learn([VALUE])

    assert redactor.text(f"first-one {VALUE}") == f"{MASK} {MASK}"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("key @ end", pem("OPENSSH PRIVATE KEY")),
        ("key @ end", in_json(pem("PRIVATE KEY"))),
        ("key @", pem("RSA PRIVATE KEY")[:40]),
        ("data:;base64,@ end", b64(pem("EC PRIVATE KEY"))),
        ('{"auths":{"example.com":{"auth":"@"}}}', VALUE + "=="),
        (r"{\"auth\": \"@\"}", VALUE),
        ("  auth: @", VALUE),
        ('user: "kubeadmin", and password: "@"', "two words"),
        (r'msg="password: \"@\"" next', VALUE),
        ('{"password": "@", "user": "me"}', r"a\"b"),
        ('{"password":   "@', "cut short"),
        ("{'passwordHash': '@'}", "$6$salt$hash"),
        ("password: @", "abcde-fghij-klmno-pqrst"),
        ("password:   @", "hunter.two"),
        ("OS_PASSWORD=@ next", "hunter"),
        ("aws_secret_access_key = @", VALUE),
        ("application_credential_secret: @", VALUE),
        ("AccountName=a;AccountKey=@;Next=b", VALUE),
        ("oc login --token @ --server a", VALUE),
        ("X-Auth-Token: @", VALUE),
        ("client-key-data: @", VALUE),
        ("Authorization: Bearer @", VALUE),
        ('{"Authorization": "Basic @"}', VALUE),
        ("map[Authorization:[Bearer @]]", VALUE),
        ("https://example.com/a.ign?X-Amz-Signature=@&b=1", VALUE),
        (r"https://example.com/a.ign?a=1\u0026sig=@\u0026b=1", VALUE),
        ("saw @.", "sha256~" + "a" * 43),
        ("saw id_@ here", f"eyJ{VALUE}.eyJ{VALUE}.{VALUE}"),
        ("saw @.", "AKIA" + VALUE.upper()),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_secret_is_known_by_its_shape_and_nothing_else_goes(template, secret):
    expected = template.replace("@", MASK)

    assert Redactor().text(template.replace("@", secret)) == expected
    assert Redactor().text(expected) == expected


def test_a_password_in_a_url_may_hold_an_at_sign():
    assert Redactor().text("http://me:p@ss@192.0.2.1:3128") == f"http://me:{MASK}@192.0.2.1:3128"


@pytest.mark.parametrize(
    "text",
    [
        "registry.example.com:5000/ocp/release@sha256:" + "0123456789abcdef" * 4,
        "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s (me@example.com)",
        "i-0123456789abcdef0 in subnet-0a1b2c3d, arn:aws:iam::123456789012:role/demo-x7k2p",
        "floating IP 3f2b8c1e-9d4a-4b6f-8e2d-1a2b3c4d5e6f",
        "invalid username/password: unauthorized: authentication required",
        "oauth2: cannot fetch token: 400 Bad Request",
        "failed to get token: x509: certificate signed by unknown authority",
        "failed to refresh token: NoCredentialProviders: no valid providers in chain",
        'msg="failed to read token: EOF" a=b',
        'msg="empty token: " a=b',
        '{"password": "", "user": "me"}',
        '{"url":"https://api.example.com:6443","email":"me@example.com"}',
        "ssh: unable to authenticate, attempted methods [none password publickey]",
        "the --token flag is required",
        "dial tcp [2001:db8::1]:22: i/o timeout after 10 20 30 40 s, 99% done, a%20b",
        pem("CERTIFICATE"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_what_a_diagnosis_needs_survives(text):
    assert Redactor([SECRET]).text(text) == text


def test_a_long_line_is_cut_only_after_its_secrets_are_gone():
    text = Redactor([VALUE]).text("." * 1995 + VALUE + "." * 100)

    assert text == "." * 1995 + MASK[:5] + "…"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07a\x1b]8;;link\x1b\\b", "ab"),
        ("a\r\n\tb é 日本", "a\n\tb é 日本"),
        ("\0\x08\x1b\x7f\x9b\u200f\u2028\u202e\u2066\udc80", "\ufffd" * 10),
    ],
    ids=["colour", "title and link", "ordinary", "controls"],
)
def test_nothing_is_left_that_drives_a_terminal(text, expected):
    assert printable(text) == Redactor().text(text) == expected


@given(st.text(), st.text())
def test_no_neighbouring_text_shelters_a_secret(before, after):
    assert VALUE not in Redactor([VALUE]).text(before + VALUE + after)


def records(text):
    key = PublicKey("ssh-ed25519", "SHA256:abc", text)
    attempt = Attempt(
        "192.0.2.1",
        22,
        RouteKind.DIRECT,
        steps=(Step(ConnectStage.BANNER, False, text),),
        detail=text,
        accepts=(text,),
        host_key_change=HostKeyChange("192.0.2.1", key, "SHA256:def", text),
    )
    return (
        HostReachability("master-0", best=attempt, attempts=(attempt,)),
        Journal("bootstrap", True, text, latest=(Evidence(text, text, 3),)),
        FoundKey(text, KeyOrigin.AGENT, KeyStatus.READY, key, detail=text),
        FileWarning(text, text),
    )


def test_records_are_redacted_throughout_and_keep_their_names():
    redactor = Redactor([VALUE, "master-0", "direct"])

    assert redactor.record(records(f"saw {VALUE}")) == records(f"saw {MASK}")


def test_a_field_of_any_name_is_redacted_unless_its_type_says_otherwise():
    @dataclass(frozen=True)
    class New:
        anything: tuple[str, ...]
        key: Name | None
        raw: object = None

    assert Redactor([VALUE]).record(New((VALUE,), VALUE)) == New((MASK,), VALUE)
    with pytest.raises(TypeError, match="cannot hold bytes"):
        Redactor().record(New((), None, b"unseen"))
