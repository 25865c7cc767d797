"""Finds IP and MAC addresses in text, in each of their spellings, and gives them aliases."""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from ipaddress import IPv6Address, ip_interface

from bootmedic.core.model.host import parse_ip
from bootmedic.core.redaction.aliases.alias_map import AliasMap
from bootmedic.core.redaction.aliases.permutation import Ip, Permutation
from bootmedic.core.redaction.aliases.spelling import (
    AFTER_ESCAPE,
    END,
    FLAGS,
    START,
    any_spelling,
    either,
)

_VERSION = r"""(?:version|release|kernel|firmware|bios)[\\"':= ]{1,6}"""
_IPV6 = "(?:[23][0-9a-f]{3}|f[cde][0-9a-f]{2})(?::[0-9a-f]{0,4}){2,8}"
_MAC = either(f"[0-9a-f]{{2}}(?:{mark}[0-9a-f]{{2}}){{5}}" for mark in ":-")
_IPV6_IN_URL = _IPV6.replace("(?::", "(?:%3a")
_MAC_IN_URL = "[0-9a-f]{2}(?:%3a[0-9a-f]{2}){5}"
_COLON_IN_URL = re.compile("%3a", FLAGS)
_COULD_BE_IN_AN_ADDRESS = re.compile("[0-9]{1,3}(?:[._-][0-9]{1,3})*")
_LENGTH = "(?:/[0-9]{1,3}\\b)?"
_NUMBER_START = f"(?=[0-9])(?:(?<![0-9])|{AFTER_ESCAPE})(?!(?<=ec)2-)"

_AFTER_VERSION = re.compile(f"{_VERSION}$", FLAGS)
_WORD_START = re.compile(START, FLAGS)
_PACKAGE_RELEASE = re.compile(r"-[0-9][\w.]{0,30}\.(?:el|fc|rhaos)[0-9]|\+[a-z]|[a-z]", FLAGS)
_NAMED_AFTER_ADDRESS = re.compile(r"(?:ip|ec2|host)-$", FLAGS)
_IN_HOST_NAME = re.compile(r"(?<=[a-z]-)|[0-9-]+\.[a-z]", FLAGS)
_PRIVATE = re.compile(r"10\.|192\.168\.|172\.(?:1[6-9]|2[0-9]|3[01])\.")
_NETMASKS = ("128.0.0.0", "192.0.0.0")  # the others are in ranges that never change
_KEYS_TO_TRY = 50


def _run_of_numbers(unless: str = "") -> str:
    number = f"{unless}[0-9]+"
    return either(f"{number}(?:{mark}{number}){{3,}}" for mark in (r"\.", "-", "_"))


class AddressAliaser:
    """Supplies the patterns that find addresses, and the functions that replace them."""

    def __init__(
        self, known: Iterable[str], names: Iterable[str], alias_map: AliasMap, rng: random.Random
    ) -> None:
        self._alias_map = alias_map
        ips = set(_parsed(known))
        pairs = ((parse_ip(real), parse_ip(alias)) for real, alias in alias_map.mapping().items())
        earlier = [(a, b) for a, b in pairs if a and b and a.version == b.version]
        for _ in range(_KEYS_TO_TRY):
            permute = Permutation(rng.randbytes(32), earlier)
            moved = {ip: alias for ip in ips if (alias := permute(ip)) != ip}
            if not any(alias_map.reveals(str(alias)) for alias in moved.values()):
                break
        self._permute = lru_cache(maxsize=1 << 14)(permute)
        self.known = frozenset(map(str, moved))
        dashed = either(sorted(a.replace(":", "-") for a in self.known if ":" in a))
        arpa = r"(?:[0-9]{1,3}\.){1,4}in-addr\.arpa|(?:[0-9a-f]\.){1,32}ip6\.arpa"
        self.triggers = (
            f"(?:{_VERSION}v?)?{_run_of_numbers()}{_LENGTH}",
            _IPV6 + _LENGTH,
            f"{_MAC}(?::[0-9a-f]{{2}})*",
            _IPV6_IN_URL,
            _MAC_IN_URL,
            arpa,
            dashed,
        )
        # A run that swallowed the start of a name, such as a UUID's, would leave that name whole.
        numeric = (n for n in names if n[0].isdigit() and not _COULD_BE_IN_AN_ADDRESS.fullmatch(n))
        numbers = _run_of_numbers(unless=f"(?!{any_spelling(numeric)}{END})")
        self.shapes = (
            (f"{START}(?:{arpa})", self._reversed),
            (f"{START}{_IPV6}{_LENGTH}", self._ipv6),
            (f"{START}{_IPV6_IN_URL}", partial(_in_url, self._ipv6)),
            (f"{START}{_MAC_IN_URL}{END}", partial(_in_url, self._mac)),
            (f"{START}{dashed}{END}", self._dashed_ipv6),
            (rf"{START}(?<!\b[0-9a-f]{{2}}:){_MAC}{END}(?!:[0-9a-f]{{2}}\b)", self._mac),
            (f"{_NUMBER_START}{numbers}{_LENGTH}", self._numbers),
        )

    def _alias(self, ip: Ip, length: str = "") -> str:
        """Return an address's alias. With `length`, a range's start stays a range's start."""
        alias = self._permute(ip)
        if ip.is_link_local and ip.packed[11:13] == b"\xff\xfe":
            alias = self._with_other_mac(ip)
        self._alias_map.note(str(ip), str(alias))
        spare = ip.max_prefixlen - int(length or ip.max_prefixlen)
        if spare > 0 and not int(ip) % (1 << spare):
            alias = type(ip)(int(alias) >> spare << spare)
            self._alias_map.note(f"{ip}/{length}", f"{alias}/{length}")
        return str(alias)

    def _with_other_mac(self, ip: Ip) -> Ip:
        """Rebuild an EUI-64 address from the alias of the MAC that it contains."""
        old = ip.packed
        real = bytes([old[8] ^ 2]) + old[9:11] + old[13:]
        mac = bytes.fromhex(self._alias_map.mac(real.hex(":")).replace(":", ""))
        return IPv6Address(old[:8] + bytes([mac[0] ^ 2]) + mac[1:3] + old[11:13] + mac[3:])

    def _numbers(self, match: re.Match[str]) -> str:
        """Replace addresses within a run of numbers: `master-0-192-0-2-5`, `192.0.2.5.443`."""
        run, slash, length = match[0].partition("/")
        mark = run.lstrip("0123456789")[0]
        numbers, at = run.split(mark), 0
        while at <= len(numbers) - 4:
            dotted = ".".join(numbers[at : at + 4])
            last = at == len(numbers) - 4
            wanted = dotted in self.known or (not at and _is_address(match, dotted, mark, last))
            if wanted and (ip := parse_ip(dotted)):
                numbers[at : at + 4] = self._alias(ip, length if last else "").split(".")
                at += 3
            at += 1
        return mark.join(numbers) + slash + length

    def _ipv6(self, match: re.Match[str]) -> str:
        run, _, length = match[0].partition("/")
        for text in (run, run.rpartition(":")[0]):  # a colon or a port may follow
            if ip := parse_ip(text):
                alias = self._alias(ip, length if text == run else "")
                return match[0] if alias == str(ip) else alias + match[0][len(text) :]
        return match[0]

    def _dashed_ipv6(self, match: re.Match[str]) -> str:
        return self._alias(IPv6Address(match[0].replace("-", ":"))).replace(":", "-")

    def _reversed(self, match: re.Match[str]) -> str:
        *parts, zone, arpa = match[0].split(".")
        if zone.lower() == "ip6":
            ip: Ip | None = IPv6Address(int("".join(parts[::-1]).ljust(32, "0"), 16))
        else:
            ip = parse_ip(".".join([*parts[::-1], "0", "0", "0"][:4]))
        if ip is None:
            return match[0]
        alias = type(ip)(self._alias(ip)).reverse_pointer.split(".")[:-2]
        return ".".join([*alias[-len(parts) :], zone, arpa])

    def _mac(self, match: re.Match[str]) -> str:
        mark = match[0][2]
        real = match[0].lower().replace(mark, ":")
        if mark == "-" and real.replace(":", "").isdigit():  # a time stamp, or an IP address
            return self._numbers(match)
        nobodys = int(real[:2], 16) & 1 or not real.strip("0:")
        return match[0] if nobodys else self._alias_map.mac(real).replace(":", mark)


def _in_url(replace: Callable[[re.Match[str]], str], match: re.Match[str]) -> str:
    """Replace an address whose colons are percent-encoded."""
    colon, plain = _COLON_IN_URL.search(match[0]), re.match(".+", _COLON_IN_URL.sub(":", match[0]))
    return replace(plain).replace(":", colon[0]) if colon and plain else match[0]


def _is_address(match: re.Match[str], dotted: str, mark: str, last: bool) -> bool:
    """Return whether four unknown numbers are an address, and not a version or a time."""
    text, start = match.string, match.start()
    private = bool(_PRIVATE.match(dotted))
    if mark == "-":
        named = _NAMED_AFTER_ADDRESS.search(text, max(0, start - 5), start)
        return bool(named or (private and last and _IN_HOST_NAME.match(text, start)))
    if mark != "." or dotted in _NETMASKS or not _WORD_START.match(text, start):
        return False
    if _AFTER_VERSION.search(text, max(0, start - 16), start):
        return False
    return (last or private) and not _PACKAGE_RELEASE.match(text, start + len(dotted))


def _parsed(texts: Iterable[str]) -> Iterator[Ip]:
    for text in texts:
        with suppress(ValueError):
            interface = ip_interface(text.partition("%")[0])
            # The start of a range such as 10.0.0.0/16 also starts wider ones, which may stay.
            if interface.network.num_addresses == 1 or interface.ip != interface.network[0]:
                yield interface.ip
