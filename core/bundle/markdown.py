"""Sets text in Markdown so that it stays text, in any tracker."""

import re

from bootmedic.core.bundle.report.words import clipped, visible

# A word, or a command that a finding has put in backticks.
_WORD = re.compile(r"(?P<code>\(?`[^`]+`[.,;:)]*)(?= |$)|[^ ]+")
# What a tracker would take for markup, a link, an emoji, a mention or another ticket.
_ACTIVE = re.compile(r"[\\`*\[\]<>{}|~&#@$]|\b_|_\b|://|www\.|^!.|:[a-z_+-]+:", re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^(?=[-+=])|(?<=\d)(?=[.)]( |$))")


def paragraph(text: str, most: int) -> str:
    """Escape text for the start of a line, where a dash or a number would begin a list."""
    first, space, rest = inline(text, most).partition(" ")
    if "`" not in first:
        first = _BLOCK_MARK.sub(r"\\", first, count=1)
    return first + space + rest


def inline(text: str, most: int) -> str:
    """Make one line, with doubtful words set as code: no backslash stops a link or a mention."""

    def tamed(word: re.Match[str]) -> str:
        if word["code"] or not _ACTIVE.search(word[0]):
            return word[0]
        core = word[0].rstrip(".,;:")
        ticks, pad = _ticks(core, 1), " " if "`" in core else ""
        return f"{ticks}{pad}{core}{pad}{ticks}{word[0][len(core) :]}"

    return _WORD.sub(tamed, clipped(visible(" ".join(text.split())), most))


def fenced(text: str) -> str:
    fence = _ticks(text, 3)
    return f"{fence}\n{visible(text)}\n{fence}"


def _ticks(text: str, least: int) -> str:
    """Return more backticks than the text has in a row, so that it cannot close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
