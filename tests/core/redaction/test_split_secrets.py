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
