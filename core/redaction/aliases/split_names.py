"""Rejoins the names that a log split over two lines, so that they can be found."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import re2  # type: ignore[import-untyped]

from bootmedic.core.redaction.aliases import domains
from bootmedic.core.redaction.found import any_literal, re2_options

_STAMP = rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
# The kubelet joins the parts of a long line, and leaves each part's time between them.
_STRAY_STAMP = _STAMP + rb"\.\d{9}(?:Z|[+-]\d\d:\d\d) "
_LINE_END = rb'(?:["\\]?\r*\n|(?:\\r)?\\n)'
_LINE_START = (
    rb"(?:(?:\w{3} [ \d]\d [\d:.]+|" + _STAMP + rb"\S*) [\w.-]+ [^\s:]+: )?"  # a journal's
    rb"(?:" + _STAMP + rb"\S* (?:std(?:out|err) [FP] )?)?"  # a container's
    rb'(?:(?:time="[^"\n]+" )?level=\w+ msg="?|(?:DEBUG|INFO|WARNING|ERROR|FATAL) )?'
    rb"(?:\[ *\d+\.\d+\] (?:\S+\[\d+\]: )?)?[ \t]*"  # a console's
)
_BREAK = re.compile(rb"(?P<stamp>%b)|%b%b" % (_STRAY_STAMP, _LINE_END, _LINE_START))
_REST_OF_NAME = re.compile(rb"(?:[.-]*\w)*")
_SHAPES = re.compile(rb"\d{1,3}(?:\.\d{1,3}){3}|" + domains.DOMAIN.encode())
_ENDS_IN_A_WORD = re.compile(rb"[a-z0-9]\Z")
_ENDS_IN_AN_ESCAPE = re.compile(rb"(?:\\[nrt]|%[0-9a-f]{2}|\[[0-9;]+m)\Z")
_HINT = 3  # letters before a break, by which RE2 picks the few that are worth a look
_REACH = 128


class SplitNames:
    """Rejoins split values, given in lower case. `fragments` also count inside words."""

    def __init__(self, values: Iterable[str], fragments: Collection[str]) -> None:
        self._tails: defaultdict[bytes, set[tuple[bytes, bool]]] = defaultdict(set)
        self._seams: set[bytes] = set()  # the two letters on either side of a break
        hints: set[bytes] = set()
        starts: set[bytes] = set()
        for value in values:
            for form in {f.encode(errors="replace").lower() for f in (value, value.title())}:
                for cut in range(1, len(form) + 1):
                    head, inside = form[:cut], value in fragments
                    self._tails[head].add((form[cut:], inside))
                    if cut < len(form):
                        self._seams.add(head[-1:] + form[cut:].lstrip()[:1])
                        (hints if inside or cut >= _HINT else starts).add(head[-_HINT:])
        hint = rb"(?:%b|(?:\b|\\[nrt])(?:%b))" % (any_literal(hints), any_literal(starts))
        pattern = rb"(?i:%b)(%b)|[\w.-](%b)" % (hint, _LINE_END, _STRAY_STAMP)
        options = re2_options()
        options.never_capture = False
        self._candidates = re2.compile(pattern, options)

    def rejoined(self, block: bytes) -> bytes:
        """Move the rest of each split name before the break. Lines keep their numbers."""
        pieces: list[bytes] = []
        done = 0
        for candidate in self._candidates.finditer(block):
            seam = max(candidate.start(1), candidate.start(2))
            if seam < done or not (gap := _BREAK.match(block, seam)):
                continue
            before = block[max(seam - _REACH, done) : seam].lower()
            after = block[gap.end() : gap.end() + _REACH]
            if rest := self._rest(before, after, in_line=bool(gap["stamp"])):
                glue, moved = rest
                space = b" " if gap["stamp"] else b""
                pieces += (block[done:seam], glue, moved, space, gap[0])
                done = gap.end() + len(moved)
        return b"".join((*pieces, block[done:]))

    def rejoined_blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Rejoin names across blocks, by holding back each block's last line for the next."""
        last = b""
        for block in blocks:
            text = self.rejoined(last + block)
            cut = text.rfind(b"\n", 0, -1) + 1 if text.endswith(b"\n") else len(text)
            last = text[cut:]
            if cut:
                yield text[:cut]
        if last:
            yield last

    def _rest(self, before: bytes, after: bytes, *, in_line: bool) -> tuple[bytes, bytes] | None:
        """Return the space that the break replaced, if any, and the part of `after` to move."""
        lower = after.lower()
        if not in_line and before[-1:] + lower[:1] not in self._seams:
            return None
        for start in range(len(before)):
            for tail, inside in self._tails.get(before[start:], ()):
                rest = tail.lstrip()
                if not ((tail or in_line) and lower.startswith(rest)):
                    continue
                if inside or (_starts_word(before, start) and not lower[len(rest) :][:1].isalnum()):
                    return tail.removesuffix(rest), _to_end_of_name(after, len(rest))
        shapes = _SHAPES.finditer(before + lower) if in_line else ()
        if any(shape.start() < len(before) <= shape.end() for shape in shapes):
            return None if _ENDS_IN_AN_ESCAPE.search(before) else (b"", _to_end_of_name(after, 0))
        return None


def _starts_word(text: bytes, at: int) -> bool:
    return not _ENDS_IN_A_WORD.search(text, 0, at) or bool(_ENDS_IN_AN_ESCAPE.search(text, 0, at))


def _to_end_of_name(text: bytes, at: int) -> bytes:
    rest = _REST_OF_NAME.match(text, at)
    return text[: rest.end() if rest else at]
