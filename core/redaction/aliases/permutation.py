"""A secret permutation of IP addresses that keeps prefixes, after the idea of Crypto-PAn.

Whether a bit is flipped depends only on the bits before it. Two addresses therefore share as long
a prefix afterwards as before, and every range maps onto a range of the same size.
"""

import hashlib
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_network

Ip = IPv4Address | IPv6Address
_Prefix = tuple[int, int, int]  # IP version, length, bits

_UNCHANGED = (
    *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/3", "fe00::/7"),
    *("172.30.0.1/32", "172.30.0.10/32"),  # the API and DNS in the default service network
    "fd00:ec2::/32",
)
# An address stays inside or outside each of these, since diagnoses depend on that.
_CLOSED = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "10.88.0.0/16"),
    *("2000::/3", "fd00::/8"),
)
_NETWORK_BITS = {4: 24, 6: 64}


def _prefixes(cidr: str) -> list[_Prefix]:
    """List a range's prefixes, from the shortest to the range's own."""
    net = ip_network(cidr)
    lengths = range(net.prefixlen + 1)
    return [(net.version, n, int(net[0]) >> (net.max_prefixlen - n)) for n in lengths]


_ENDS = frozenset(_prefixes(cidr)[-1] for cidr in _UNCHANGED)
_PINNED = frozenset(p for cidr in (*_UNCHANGED, *_CLOSED) for p in _prefixes(cidr)[:-1])


class Permutation:
    def __init__(self, key: bytes, earlier: Iterable[tuple[Ip, Ip]] = ()) -> None:
        self._key = key
        self._earlier: dict[_Prefix, int] = {}
        for real, alias in earlier:
            for rest in range(real.max_prefixlen, 0, -1):
                prefix = (real.version, real.max_prefixlen - rest, int(real) >> rest)
                self._earlier.setdefault(prefix, (int(real) ^ int(alias)) >> (rest - 1) & 1)

    def __call__(self, ip: Ip) -> Ip:
        number, flips, width = int(ip), 0, ip.max_prefixlen
        for length in range(width):
            prefix = (ip.version, length, number >> (width - length))
            if prefix in _ENDS:
                break
            if prefix not in _PINNED:
                # The first free bit always flips, which moves a network off itself.
                flips |= (self._flip(prefix) if flips else 1) << (width - length - 1)
        return type(ip)(number ^ flips)

    def _flip(self, prefix: _Prefix) -> int:
        version, length, bits = prefix
        host_bits = length - _NETWORK_BITS[version]
        # IPv4 keeps its last byte and IPv6 its leading zeros, so that a gateway looks like one.
        if host_bits >= 0 and (version == 4 or not bits % (1 << host_bits)):
            return 0
        if prefix in self._earlier:
            return self._earlier[prefix]
        return hashlib.blake2s(b"%d %d %d" % prefix, key=self._key).digest()[0] & 1
