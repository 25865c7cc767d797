"""Extracts a log's lines from a mail, a word processor's text or a JSON string."""

import re

from bootmedic.core.sources.install_log import unescape

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e\u201f\u2033", '"')
    | dict.fromkeys("\u2018\u2019\u201a\u2032", "'")
    | {"\xa0": " ", "\ufeff": None, "\u200b": None}
)
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|\^\[)\[[0-9;]*[mK]")
_QUOTED_REPLY = re.compile(r"(?:> ?)+|[│╷╵] ?")  # by a mail program, or Terraform's box
_FENCE = re.compile(r"```\w*$|\{(?:code|noformat)[^}]*\}$")
_ANSIBLE_RESULT = re.compile(r"\b(?:fatal|failed|ok|changed): \[.{1,300}? => \{")
_OUTPUT_FIELD = re.compile(
    r'"(?P<name>stdout|stderr|module_stderr|msg|output|Output|log)": ?"(?P<text>(?:[^"\\]++|\\.)*+)'
)
_LIST_ITEM = re.compile(r'\s*"((?:[^"\\]++|\\.)*+)",?$')
_LOGGED = re.compile(r'level=|time=\\*"|(?:DEBUG|INFO|WARNING|ERROR|FATAL) |Error: ')
_ESCAPED_BREAK = re.compile(r'\\n(?:level=|time=\\*"|(?:DEBUG|INFO|WARNING|ERROR|FATAL) )')


def plain_quotes(text: str) -> str:
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


def unwrapped(line: str) -> list[str]:
    """Return the lines of program output that one line of a file holds: usually itself."""
    line = plain_quotes(line).rstrip("\r")
    if "[" in line:
        line = _COLOUR.sub("", line)
    if quoting := _QUOTED_REPLY.match(line):
        line = line[quoting.end() :]
    if _FENCE.match(line):
        return [""]
    if '"' in line and (held := _in_json(line)):
        return held
    if "\\n" in line and _ESCAPED_BREAK.search(line) and not line.startswith('time="'):
        return unescape(line).split("\n")
    return [line]


def _in_json(line: str) -> list[str]:
    """Extract output from a JSON result by pattern, since a pasted one is often cut short."""
    start = line.lstrip()
    if (item := _LIST_ITEM.match(line)) and _LOGGED.match(item[1]):
        return unescape(item[1]).split("\n")
    is_result = "=> {" in line and _ANSIBLE_RESULT.search(line, 0, 500)
    is_field = _OUTPUT_FIELD.match(start) and not start.startswith('"msg"')
    is_envelope = start.startswith("{") and '"level"' not in line
    if not (is_result or is_field or is_envelope):
        return []
    fields = {found["name"]: found["text"] for found in _OUTPUT_FIELD.finditer(line)}
    if fields.get("stdout") or fields.get("stderr") or is_envelope:
        fields.pop("msg", None)  # only "non-zero return code"
    return [held for text in fields.values() if text for held in unescape(text).split("\n")]
