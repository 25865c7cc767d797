"""Finds a value that follows a name such as `password`, in any syntax, and finds its end."""

import re
from functools import partial

from bootmedic.core.redaction.found import Detector, Found, Outcome, Place, Span, line_end
from bootmedic.core.redaction.prose import is_only_a_message, names_a_secret, starts_a_message

_NEAR = 512  # bytes before a name that can tell what it is
_SURE = (
    r"pass(?:word|wd|phrase)(?:[_-]?hash)?|token|user[_-]?data|client-key-data"
    r"|(?:api|account|access|secret|private|activation|encryption|license|shared)[_-]?key"
    r"|(?:client|credential|oauth|app|shared)[_-]?secret|(?:root|bind)pw|requirepass"
)
# As the end of a longer name these are sure too. Kubernetes also refers to objects by them.
_SHORT = "pass|pwd|psk"
_REFERRING = "secret|credentials?"
_TRIGGER = (
    rf"""(?i:(?:{_SURE}|{_SHORT}|{_REFERRING})(?:\\*["'])?(?:[ \t]*[:=]|>| \[\? for)"""
    r"|(?:password|passwd|_pass|psk|requirepass|rootpw|bindpw)[ \t]+[^ \t]+[ \t\r]*(?:\n|$)"
    rf"|--?[\w-]*(?:{_SURE}|{_SHORT}|{_REFERRING})[ \t]|login \S+ password )"
)
_NAME = re.compile(
    rf"(?i)(?:(?P<sure>{_SURE})|(?P<short>{_SHORT})|(?P<referring>{_REFERRING}))(?![\w-])".encode()
)
_STEM = re.compile(rb"[\w.-]{0,80}\Z")
_SEPARATOR = re.compile(
    rb"""["']?(?P<before>[ \t]{0,200}+)(?P<mark>=>|:=|=(?!=)|:(?![:/]))(?P<after>[ \t]{0,200}+)"""
    rb"|(?P<tag>>)|(?P<prompt> \[\? for help\] ++)|(?P<space>[ \t]++)"
)
# What Python, Go and Terraform put before a string.
_OPENING = re.compile(rb"""(?:[ub]|\[|\[\]string\{|(?:was )?cty\.StringVal\()?(?P<quote>["'])""")
_QUOTED = {quote: re.compile(rb"(?:\\.|[^%s\r\n])*+" % quote) for quote in (b'"', b"'")}
_CLOSES_A_MESSAGE = re.compile(rb"(?: \w{1,40}=|[\r\n]|\Z)")
# It ends at a space, the next parameter, an escaped line end, or the quote around its message.
_WORD = re.compile(
    rb"""(?:(?!\xc2\xa0)[^\s"'\\&;,]|[&;,](?![\w.-]{1,40}=|\w{1,40}:\S|amp;|\s|\Z)|\\(?![nrtu"'\\])"""
    rb"""|["'](?![\s,:;)}\]]|\Z))++"""
)
_BRACKETS = (b"{}", b"[]", b"()")
_LINE_START = re.compile(rb"(?:.{0,200}?\]: )?(?P<indent>[ \t]*+)(?:- ++)*+(?:export )?[\w.-]*+")
_REST_OF_LINE = re.compile(rb"[^\r\n]*[^\s]")
_LINE_END = re.compile(rb"[ \t\r]*+(?:\n|\Z)")
_NETRC = re.compile(rb"\blogin \S+ \Z")
_BLOCK_MARK = re.compile(rb"[|>][0-9+-]{0,2}")
_IN_A_TAG = re.compile(rb"[^<>\r\n]++(?=</)")
_NO_VALUE = re.compile(
    rb"(?i)null|nil|none|true|false|~|\{\}|\[\]|[{\[(]|<\w+>|\*+|x{3,}|\$\{?[A-Z_]+\}?|\$\(.*|\{\{.*"
    rb"|\((?:sensitive|known after).*|&\w+\{.*|map\[.*"
)
# The next link in a chain of errors, or an HTTP status.
_CHAIN = re.compile(rb"\w{1,40}: |(?:Invalid|Required|Unsupported) value|[1-5]\d\d\b(?![^\s\"\\,])")
_CHOSEN_BY_PEOPLE = re.compile(rb"(?i)pass(?:word|wd|phrase)?|pwd|psk|\w+pw|requirepass")
_AFTER_A_FLAG = re.compile(
    rb"-|(?:flags?|options?|arguments?|parameter|is|was|are|or|and|to|must|cannot|requires)\b"
)
_REFERENCE = re.compile(rb"(?:[a-z][a-z0-9]*+(?:[./:-][a-z0-9]++)++|[a-z]++)[.:]?|/[\w./-]++")
_PATH = re.compile(rb"(?:/[\w.-]++){2,}")


def named_value_detector(words: frozenset[bytes]) -> Detector:
    """Build the detector. `words` are known passwords that count only after such a name."""
    return Detector(_TRIGGER.encode(), partial(_scan, words))


def _scan(words: frozenset[bytes], place: Place) -> Outcome:
    data, found, done = place.data, [], place.start
    for name in _NAME.finditer(data, place.start, place.end):
        separator = _SEPARATOR.match(data, name.end(), place.end)
        if separator is None or (name.start() < done and done - name.start() > _NEAR):
            continue  # within a long value, which would be read again for each name in it
        stem = _STEM.search(data, max(name.start() - 80, place.start), name.start())
        prefix = stem[0] if stem else b""
        if name["short"] and not _ends_a_name(prefix, name[0], separator):
            continue
        value = _Value(data, name, prefix, separator, words)
        parts = value.parts()
        if not parts:
            continue
        text = data[slice(*parts[0])]
        refers = name["referring"] and not name[0].isupper() and not prefix.endswith(b"_")
        if text not in words and refers and value.is_a_reference(text):
            continue
        span, several = (parts[0][0], parts[-1][1]), len(parts) > 1
        kind = "password or token"
        found.append(Found(*span, kind, tuple(parts) if several else (), one_value=not several))
        done = max(done, span[1])
    return found, place.end


def _ends_a_name(prefix: bytes, name: bytes, separator: re.Match[bytes]) -> bool:
    """Accept BMC_PASS and adminPwd, but not bypass, the shell's PWD, or `--- PASS: TestA`."""
    if prefix:
        return prefix.endswith((b"_", b"-", b".")) or (name.istitle() and prefix[-1:].islower())
    return name.lower() == b"psk" or (name.islower() and separator["mark"] is not None)


class _Value:
    """Finds the extent of the value that follows one name."""

    def __init__(
        self,
        data: bytes,
        name: re.Match[bytes],
        prefix: bytes,
        separator: re.Match[bytes],
        words: frozenset[bytes],
    ) -> None:
        self._data, self._separator, self._words = data, separator, words
        self._start = separator.end()
        self._is_flag = prefix.startswith(b"-")
        self._is_bare_secret = not prefix and name[0].lower() == b"secret"
        self._is_password = bool(_CHOSEN_BY_PEOPLE.fullmatch(name[0]))
        name_at = name.start()
        line = data.rfind(b"\n", max(name_at - _NEAR, 0), name_at) + 1
        near = name_at - line <= _NEAR
        self._before = data[line if near else name_at - _NEAR : name_at]
        self._first = _LINE_START.fullmatch(self._before) if near else None

    def parts(self) -> list[Span]:
        data, start, separator = self._data, self._start, self._separator
        if separator["tag"]:
            inner = _IN_A_TAG.match(data, start)
            return [inner.span()] if inner and b"<" in self._before[-81:] else []
        if separator["prompt"]:
            return self._word() if b'"' in self._before else self._rest_of_line()
        if separator["space"] and not self._is_flag:
            return self._setting()
        if separator["mark"] == b"=" and separator["after"] and not separator["before"]:
            return []  # it is empty, and the next word is another's
        if opening := _OPENING.match(data, start):
            return self._quoted(opening)
        spaced = separator["after"] and (separator["mark"] == b":" or separator["before"])
        if self._first and spaced and not self._is_flag:
            return [] if self._is_a_message_line() else self._rest_of_line()
        word = self._word()
        if not word or data[slice(*word[0])] in self._words:
            return word
        if separator["space"]:
            return [] if _AFTER_A_FLAG.match(data, start) else word
        return [] if separator["mark"] == b":" and spaced and self._is_prose() else word

    def is_a_reference(self, text: bytes) -> bool:
        """Return whether the text names a Kubernetes object, as a word with a namespace does."""
        if not _REFERENCE.fullmatch(text):
            return False
        word = text.rstrip(b".:")
        if not (self._is_bare_secret and word.isalpha()):
            return True
        after = self._data[self._start : self._start + _NEAR].partition(b"\n")[0]
        return names_a_secret(word) or b"namespace" in (self._before + after).lower()

    def _is_prose(self) -> bool:
        chosen = self._is_password or self._is_bare_secret
        return starts_a_message(self._data, self._start, after_password=chosen)

    def _is_a_message_line(self) -> bool:
        if _CHAIN.match(self._data, self._start):
            return self._is_prose()
        rest = _REST_OF_LINE.match(self._data, self._start, self._start + _NEAR)
        return rest is not None and rest[0] not in self._words and is_only_a_message(rest[0])

    def _quoted(self, opening: re.Match[bytes]) -> list[Span]:
        """Find a quoted value, which may be cut short. A quote before ` key=` opens none."""
        start = opening.end()
        inner = _QUOTED[opening["quote"]].match(self._data, start)
        if inner is None or not inner[0] or _CLOSES_A_MESSAGE.match(self._data, start):
            return []
        return [inner.span()]

    def _word(self) -> list[Span]:
        start = self._start
        if self._data.startswith((b'{"', b'{\\"', b"{'"), start):  # it has names of its own
            return []
        start += self._data.startswith(b"[", start) and not self._data.startswith(b"[red", start)
        if (word := _WORD.match(self._data, start)) is None:
            return []
        text, before = word[0], self._before + self._data[self._start : start]
        while pair := next((each for each in _BRACKETS if text.endswith(each[1:])), None):
            if before.count(pair[0]) <= before.count(pair[1]) or text.endswith(b"[redacted]"):
                break
            if text.count(pair[0]) >= text.count(pair[1]):
                break
            text = text[:-1]
        return [(start, start + len(text))] if self._is_value(text) else []

    def _setting(self) -> list[Span]:
        """Find the one word after a name and a space, as in keepalived, Redis and .netrc."""
        if _NETRC.search(self._before):
            return self._word()
        word = self._word() if self._first and not self._before[-1:].isalpha() else []
        if not (word and _LINE_END.match(self._data, word[0][1])):
            return []
        sure = self._before.endswith(b"_") or self._data[slice(*word[0])] in self._words
        return word if sure or not self._is_prose() else []

    def _rest_of_line(self) -> list[Span]:
        rest = _REST_OF_LINE.match(self._data, self._start)
        if rest and _BLOCK_MARK.fullmatch(rest[0]):
            return self._block(line_end(self._data, rest.end()))
        return [rest.span()] if rest and self._is_value(rest[0]) else []

    def _block(self, position: int) -> list[Span]:
        """Find the lines of a YAML block: those indented further than its name."""
        data, parts = self._data, []
        depth = len(self._first["indent"]) if self._first else 0
        while position < len(data) and (line := _LINE_START.match(data, position)):
            text = _REST_OF_LINE.match(data, line.end("indent"))
            if text and len(line["indent"]) <= depth:
                break
            parts += [text.span()] if text else []
            position = line_end(data, position)
        return parts

    def _is_value(self, text: bytes) -> bool:
        stands_in = len(text) <= _NEAR and (_NO_VALUE.fullmatch(text) or _PATH.fullmatch(text))
        return text in self._words or bool(text and not stands_in)
