"""Finds secrets among the words of a command, as a shell's trace or sudo's log shows them."""

from bootmedic.core.redaction.shapes import shape

# One word of a shell, in which the group `secret` leaves out the quotes.
_WORD = (
    r"""(?P<q>["'])?(?P<secret>(?(q)(?:(?!(?P=q))[^\r\n])++"""
    r"""|(?!-)(?:[^\s"'\\]|\\(?![nrt"])|["'](?![\s,)}\]]|\Z))++))"""
)
_LOGIN = (
    r"""(?P<q>["'])?[^\s:"']{1,256}+:(?!//)"""
    r"""(?P<secret>(?(q)(?:(?!(?P=q))[^\r\n])++|(?:[^\s"'\\]|\\(?![nrt"]))++))"""
)
_SAME_COMMAND = r"(?:(?! [|;&])[^\r\n]){0,300}?"
_SEPARATOR = r"""(?:[ =]++|["'], u?)?"""  # also as a list of arguments is printed
_READS_A_PASSWORD = (
    r"cryptsetup|chpasswd|passwd|kinit|clevis|sudo -S|[^|\r\n]{0,200}?--password-stdin"
)
_KIND = "password on a command line"


def _option(programs: str, option: str, value: str = _WORD) -> str:
    return rf"""\b(?:{programs})(?![\w.-]){_SAME_COMMAND}[ "']{option}{_SEPARATOR}{value}"""


COMMAND_LINES = (
    shape(
        _KIND,
        r"""(?:login|sshpass|racadm|mysql\w*|mariadb|ilorest)[ "'].*-p""",
        _option("(?<![/-])login|sshpass|racadm|ilorest", r"-p(?![a-z-]{3,}[ =])"),
        rf"\b(?:mysql\w*|mariadb) {_SAME_COMMAND}(?<= )-p{_WORD}",
    ),
    shape(_KIND, r"ipmitool.*-[Pky]", _option("ipmitool", "-[Pky]")),
    shape(
        _KIND,
        r"(?:curl|govc).*-[uU]|creds[ =]",
        _option("curl|govc", "(?:-[uU]|--(?:proxy-)?user)", _LOGIN),
        rf"--(?:src-|dest-)?creds{_SEPARATOR}{_LOGIN}",
    ),
    shape(
        _KIND,
        r"htpasswd .*-\w*b",
        rf"\bhtpasswd (?=(?:-\w++ (?:\d++ )?){{0,5}}?-\w*b)(?=(?P<bare>(?:-\w++ ){{0,5}}?-\w*n)?)"
        rf"(?:-\w++ (?:\d++ )?)++(?(bare)|\S++ )\S++ {_WORD}",
    ),
    shape(_KIND, r"-pass\w* pass:", rf"-pass\w* pass:{_WORD}"),
    shape(
        _KIND,
        r"(?:echo|printf) .*\|",
        rf"""\b(?:echo(?: -[ne]++)?|printf(?: ['"]?%s(?:\\n)?['"]?)?) (?!["']?\$)"""
        rf"""(?=[^|\r\n]{{1,300}}+\| *+(?:sudo )?(?:{_READS_A_PASSWORD})){_WORD}""",
    ),
)
