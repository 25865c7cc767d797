import pytest

from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.redaction.stream import StreamRedactor

SECRET = "Zq8xW3vK9pLm!t5RbY2c"
STREAM = StreamRedactor(Redactor([SECRET]))


def cleaned(text):
    return b"".join(STREAM.clean([text.encode()], lambda _: None)).decode()


@pytest.mark.parametrize(
    "form",
    [
        "tried {}\n{} in vain\n",
        "tried {}\r\n    {}\r\n",
        "run {}\\\n{} -v\n",
        "Jan 02 03:04:05 node sh[7]: tried {}\nJan 02 03:04:05 node sh[7]: {} in vain\n",
        "2026-01-02T03:04:05Z stdout P tried {}\n2026-01-02T03:04:05Z stdout F {}\n",
        'level=debug msg="tried {}"\nlevel=debug msg="{} in vain"\n',
    ],
)
def test_both_pieces_go_wherever_the_split_falls(form):
    for at in range(1, len(SECRET)):
        assert cleaned(form.format(SECRET[:at], SECRET[at:])) == form.format(MASK, MASK), at


def test_more_than_two_pieces():
    assert cleaned(f"{SECRET[:7]}\n{SECRET[7:14]}\n{SECRET[14:]}\n") == f"{MASK}\n" * 3


def test_a_line_that_only_ends_as_the_secret_begins_stays():
    text = f"the id is {SECRET[:5]}\nand nothing follows\n"

    assert cleaned(text) == text


UNKNOWN = "Vh7mQ2xLw9Tn4KdR8sJb"
WIDE = "the installer was started by hand on the provisioning host, with these options:"
JOURNAL = "Jan 02 03:04:05 node podman[7]: "


@pytest.mark.parametrize(
    "form",
    [
        "2026-01-02T03:04:05Z stdout P password={}\n2026-01-02T03:04:05Z stdout F {} was tried\n",
        "login --password={}\\\n{} -v\n",
        WIDE + " password={}\n{} and more\n",
        WIDE + " --token {}\r\n{}\r\n",
        WIDE + " http://bob:{}\n{}@proxy.example.com:3128\n",
        JOURNAL + WIDE * 20 + " password={}\n" + JOURNAL + "{} and more\n",
        'a-setting-with-a-long-name-that-fills-most-of-its-line-for-the-password: "{}\n  {}"\n',
    ],
    ids=["cri", "shell", "terminal", "crlf", "url", "journal", "yaml"],
)
def test_an_unknown_secret_goes_whole_wherever_the_split_falls(form):
    for at in range(1, len(UNKNOWN)):
        result = cleaned(form.format(UNKNOWN[:at], UNKNOWN[at:]))
        assert result == form.replace("\\", "").format(MASK, MASK), at
        assert cleaned(result) == result


def test_a_random_piece_goes_even_after_a_short_line():
    assert cleaned(f"password={UNKNOWN[:8]}\n{UNKNOWN[8:]}\n") == f"password={MASK}\n{MASK}\n"


@pytest.mark.parametrize("width", [80, 100, 132])
def test_no_piece_of_a_wrapped_terminal_keeps_a_secret(width):
    secret = UNKNOWN * 12
    for padding in range(width):
        text = f"{'x' * padding} set password={secret} now"
        wrapped = "".join(f"{text[at : at + width]}\n" for at in range(0, len(text), width))
        rest = cleaned(wrapped).replace("\n", "").replace(MASK, "")
        assert rest == f"{'x' * padding} set password= now", padding


@pytest.mark.parametrize(
    "below",
    [
        "NEXT_SETTING=1",
        "user: bob",
        "  - name: other",
        "error while connecting",
        "I0102 03:04:05.000000 1 main.go:7] started",
        "2026-01-02T03:04:05Z started",
        JOURNAL + "started",
        "level=info msg=started",
        "Friday, 2 Jan 2026 03:04:05 started",
        "}",
    ],
)
def test_the_line_after_a_whole_secret_stays(below):
    assert cleaned(f"{WIDE} password={UNKNOWN}\n{below}\n") == f"{WIDE} password={MASK}\n{below}\n"


def test_the_next_message_of_a_journal_stays():
    text = f"{JOURNAL}{WIDE} password={{}}\n{JOURNAL}pulling the image\n"

    assert cleaned(text.format(UNKNOWN)) == text.format(MASK)
