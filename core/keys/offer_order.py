"""The order in which keys and certificates are offered to a host."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest

from bootmedic.core.keys.certificates import UserCertificate
from bootmedic.core.keys.identity import Identity
from bootmedic.core.model.keys import KeyOrigin

# sshd hangs up at the sixth refusal (MaxAuthTries).
MOST_OFFERS = 6
_MOST_CERTIFICATES = 2  # for one key, so that they never crowd out the key itself
_KEPT = (KeyOrigin.KEYRING, KeyOrigin.REMEMBERED)


def effort(identity: Identity) -> tuple[bool, bool]:
    """Rank a key: a file signs at once, an agent may prompt, the keyring may be locked."""
    return identity.needs_vault, identity.origin is KeyOrigin.AGENT


def guesses(identities: Sequence[Identity], certified: set[str]) -> list[Identity]:
    """Order the keys that nothing names: certified first, loose and stored keys in turn."""
    usable = [i for i in identities if not _needs_touch(i)]
    loose = (KeyOrigin.AGENT, KeyOrigin.SSH_FOLDER, KeyOrigin.NEARBY)
    in_turn = zip_longest(
        (i for i in usable if i.origin in loose), (i for i in usable if i.origin in _KEPT)
    )
    return sorted(filter(None, chain(*in_turn)), key=lambda i: i.fingerprint not in certified)


def within_budget(
    order: Sequence[Identity], certificates: Sequence[UserCertificate]
) -> list[Identity]:
    """List each key once, after its certificates, up to the number that sshd allows.

    A key that the keyring has withheld is listed in case it becomes available, and is not counted.
    """
    copies: dict[str | None, list[Identity]] = {}
    for identity in order:
        if identity.ready or identity.needs_vault:
            copies.setdefault(identity.fingerprint, []).append(identity)
    offers, places = [], MOST_OFFERS
    for offer in chain(*(_offers_of(same, certificates) for same in copies.values())):
        if places:
            offers.append(offer)
            places -= offer.ready
    return offers


def _offers_of(
    copies: Sequence[Identity], certificates: Sequence[UserCertificate]
) -> Iterator[Identity]:
    plain = min((i for i in copies if i.certificate is None), key=effort, default=None)
    held = {i.certificate.blob: i for i in copies if i.certificate}
    now = datetime.now(UTC)
    current = {
        c.blob: c
        for c in certificates
        if c.key.fingerprint == copies[0].fingerprint and not c.facts.expired(now)
    }
    for blob, certificate in list(current.items())[:_MOST_CERTIFICATES]:
        if blob in held:
            yield held[blob]
        elif plain:
            yield plain.certified(certificate)
    if plain:
        yield plain


def _needs_touch(identity: Identity) -> bool:
    public = identity.found.public
    return public is not None and public.algorithm.startswith("sk-")
