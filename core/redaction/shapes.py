"""Finds secrets by their shape.

In each pattern the group `secret` is what goes. The text comes from strangers, so no pattern may
scan far and then fail from many starting points: that is quadratic. Patterns see text after its
escapes are undone; triggers see it before, so their quotes may have backslashes.
"""

import re

from bootmedic.core.redaction.found import Detector, Found, Outcome, Place

# How the name of an environment variable that holds a secret ends.
VARIABLE = r"(?i:password|passwd|passphrase|_pass|_pwd|token|secret|_key|apikey|credentials?)"
_GAP = r"[ \t]{0,16}+"
_ANY_QUOTE = r"""\\*["']"""
_SIGNATURES = r"(?:x-(?:amz|goog)-(?:signature|credential)|signature|temp_url_sig|sig)="
_USER = r"""[^\s/:"\[]{0,256}+"""
_PASSWORD = r"""(?P<secret>[^\s"]{1,512})@(?!sha256:)"""
_OPENING = r"""(?:\[\]string\{|\[)?["']?"""
_FLOW_VALUE = (
    r"""["']?+(?P<secret>(?<=")[^"\r\n]{1,512}+|(?<=')[^'\r\n]{1,512}+"""
    r"""|(?<!["'])(?:\[redacted\]|[^\s,}]{1,512}+))"""
)
_SCHEMES = "bearer|basic|token|sharedkey(?:lite)?|negotiate|ntlm|apikey|aws"
_HASHES = r"\$(?:2[abxy]|[156y]|apr1|argon2\w+)\$"
_GROUP = "[a-km-zA-NP-Z2-9]{5}"
_VENDORS = r"gh[pousr]_|github_pat_|glpat-|xox[abprs]-|ya29\.|AIza|gAAAAA"


def shape(kind: str, trigger: str, *patterns: str) -> Detector:
    compiled = [re.compile(pattern.encode()) for pattern in patterns]

    def scan(place: Place) -> Outcome:
        found = [
            Found(*match.span("secret"), kind, one_value=True)
            for pattern in compiled
            for match in pattern.finditer(place.data, place.start, place.end)
        ]
        return found, place.end

    return Detector(trigger.encode(), scan)


SHAPES = (
    shape(
        "pull secret",
        rf"auth{_ANY_QUOTE}[ \t]*:|auth: ",
        rf"""["']auth["']{_GAP}:{_GAP}["'](?P<secret>[A-Za-z0-9+/=_-]++)""",
        r"""\bauth: ["']?(?P<secret>[A-Za-z0-9+/]{16,}+=*+)(?!:)""",
    ),
    # The user's name may hold an @, and the password anything. A port or a digest is neither.
    shape(
        "password in a URL",
        r"""://[^\s/:"]*:[^\s"]+@|invalid port \\*":""",
        rf"""://{_USER}:(?!\d{{1,5}}+[/?#,]|\[redacted\]@){_PASSWORD}""",
        r"""\bparse \\*+"(?:\w++://)?[^\s/:"]{1,256}+:(?P<secret>[^\s"\\]++)"""
        r"""(?=\\*+": invalid port)""",
        r"""\binvalid port \\*+":(?!\d*+\\*+")(?P<secret>[^\s"\\]++)""",
    ),
    shape(
        "password in a URL",
        r"""(?i:proxy|url|uri)[\\"']*[ \t]*[:=][^\n]{0,40}[^\s/:]:[^\s"]+@""",
        rf"""(?i)(?:proxy|url|uri)["']?{_GAP}[:=]{_GAP}(?:Invalid value: )?\\*+["']?"""
        rf"""{_USER}:(?!//){_PASSWORD}""",
    ),
    # A password that begins with a star is an anchor's name to a YAML parser.
    shape("password or token", "unknown anchor '", r"unknown anchor '(?P<secret>[^'\r\n]++)"),
    shape(
        "password or token",
        r"credentials \(",
        r"\bwith credentials \([^\s,]++, (?P<secret>\S+)\)",
    ),
    # As the kubelet prints a container that it could not start.
    shape(
        "secret variable",
        rf"{VARIABLE},Value:",
        rf"{VARIABLE},Value:(?P<secret>(?:(?!,ValueFrom:)[^\r\n\"\\])++)",
    ),
    # As Go's %+v prints one, and in YAML's flow style.
    shape(
        "secret variable",
        rf"""{VARIABLE}(?: Value:|[\\"']*, *value:)|\{{ *value: """,
        rf"{VARIABLE} Value:(?P<secret>(?:(?! ValueFrom:)[^\r\n\"\\}}])++)",
        rf"""{VARIABLE}["']?,{_GAP}value:{_GAP}{_FLOW_VALUE}""",
        rf"""\{{{_GAP}value: {_FLOW_VALUE}["']?,{_GAP}name: ["']?[\w.-]{{0,80}}{VARIABLE}["' }}]""",
    ),
    shape(
        "token",
        r"""(?i:authorization)[\\"']*[:=]""",
        rf"""(?i)authorization["']?[:=]{_GAP}{_OPENING}(?:{_SCHEMES}) (?P<secret>[\w.~+/=:-]++)""",
    ),
    shape(
        "token",
        r"""Cookie[\\"']*:""",
        rf"""\bCookie["']?:{_GAP}{_OPENING}[\w.-]++="""
        r"""(?P<secret>"[^"\r\n]*+"[^\r\n\]}]*+|\[redacted\]|(?:(?!\\[rn])[^\r\n"\]}])++)""",
    ),
    shape(
        "signed URL",
        rf"[?&;](?i:{_SIGNATURES})",
        rf"""(?i)(?:[?&]|&amp;){_SIGNATURES}(?P<secret>[^\s&"'\\]++)""",
    ),
    shape("token", "sha256~", r"(?P<secret>sha256~[\w-]{43})"),
    shape(
        "token",
        r"\.eyJ",
        r"(?<![\w-])(?>[\w-]*?(?=eyJ))(?P<secret>[\w-]{13,}+\.eyJ[\w-]{10,}+\.[\w-]++)",
    ),
    shape("token", _VENDORS, rf"(?<![\w+/-])(?P<secret>(?:{_VENDORS})[\w-]{{20,}}+)"),
    shape("cloud key", "AKIA|ASIA", r"(?P<secret>\b(?:AKIA|ASIA)[A-Z0-9]{16}\b)"),
    shape(
        "password hash",
        rf"{_HASHES}|\{{S?SHA\}}",
        rf"(?P<secret>{_HASHES}[\w./$=,]{{16,}}+|\{{S?SHA\}}[\w+/=]{{20,}}+)",
    ),
    # Names of resources can have this form too, but never a capital letter.
    shape(
        "kubeadmin password",
        f"-{_GROUP}-{_GROUP}-",
        rf"(?<![\w-])(?=[\w-]{{0,22}}[A-Z])(?P<secret>{_GROUP}(?:-{_GROUP}){{3}})(?![\w-])",
    ),
)
