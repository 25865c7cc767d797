"""Takes what is safe from a bundle that the installer gathered, each file in its own place."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.sink import CutShort, Sink
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.sources.logs import streams
from bootmedic.core.sources.logs.members import Member, UnpackLimits, members

_OF_A_HOST = (
    r"failed-units\.txt|unit-status/[^/]+|(?:journals|containers|pods)/.+\.(?:log|log\.gz|inspect)"
    r"|(?:network|system|rpm-ostree)/[^/]+"
)
_RESOURCES = (
    "apiservices|clusteroperators|clusterversion|csr|endpoints|events|machineconfigpools|namespaces"
    "|nodes|pods|services"
)
_ALLOWED = re.compile(
    r"(?:^|/)((?:log-bundle-bootstrap/)?(?:"
    rf"(?:bootstrap|(?:control-plane|workers)/[^/]+)/(?:{_OF_A_HOST})|bootstrap/services/[^/]+\.json"
    r"|failed-units\.txt|unit-status/[^/]+|gather\.log|(?:serial|clusterapi)/[^/]+\.log"
    rf"|resources/(?:(?:{_RESOURCES})\.json|[\w-]+\.list)"
    rf"|{layout.DIRECTORY}/[^/]+|{layout.OTHER_LOGS}/.+"
    r"))$"
)
_ENVELOPE = re.compile(r".*log-bundle-(?!bootstrap/)[^/]*/")


def copy_bundle(archive: Member, sink: Sink, cancel: CancelToken) -> set[str]:
    """Copy the allowed files, and return their paths. The caller accounts for the others."""
    taken = set()
    with suppress(UnusableInput):
        limits = UnpackLimits(archive.path, archive.size, cancel)
        for member in members(archive, limits, lambda _: None):
            path = _ENVELOPE.sub("", member.path)
            if member.is_folder or path.startswith(layout.OWN) or "rendered-assets/" in path:
                continue
            if allowed := _ALLOWED.search(path):
                taken.add(member.path)
                sink.add(allowed[1], _text(member, limits))
    return taken


def _text(member: Member, limits: UnpackLimits) -> Iterator[bytes]:
    try:
        packed = member.path.endswith(".gz")
        yield from (
            limits.metered(streams.decompressed(member.chunks())) if packed else member.chunks()
        )
    except streams.DAMAGE as error:
        raise CutShort("it is damaged") from error
