"""Splits what resources/inspect.sh printed into its sections. It may be anything at all."""

import base64
import binascii
import re
import shlex
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

_LINE = re.compile(rb"^([a-z-]+(?: [\w.:/%-]{1,400})?)([|>])(.*)\n", re.MULTILINE)
_RUN = re.compile(r"((?:\$ .*\n)+)\? ([0-9]{1,3})\n((?: .*\n)*)")
_GAVE_UP = re.compile(r"curl: \(28\)|100% packet loss|timed out")
_LONGEST_RUN = 1 << 16
_MOST_UNPACKED = 8 << 20


class Run(NamedTuple):
    """A command that the script ran. Without a command, it did not run."""

    command: str = ""
    status: int | None = None
    output: str = ""

    @property
    def timed_out(self) -> bool:
        return self.status in (124, 137)


class Sections:
    """The script's output, by tag. A tag is a kind, and may have a subject after a space."""

    def __init__(self, output: bytes) -> None:
        pieces: defaultdict[str, list[bytes]] = defaultdict(list)
        for tag, mark, text in (line.groups() for line in _LINE.finditer(output)):
            pieces[tag.decode()].append(text + b"\n" if mark == b"|" else text)
        joined = {tag: b"".join(parts) for tag, parts in sorted(pieces.items())}
        # An unfinished line may end in half a secret, which the redactor would not know.
        self._parts = {tag: data[: data.rfind(b"\n") + 1] for tag, data in joined.items()}

    def data(self, tag: str) -> bytes:
        return self._parts.get(tag, b"")

    def unpacked(self, tag: str) -> bytes:
        """Return the whole lines of a section that was sent as gzip in base64."""
        try:
            data = zlib.decompressobj(31).decompress(
                base64.b64decode(self.data(tag)), _MOST_UNPACKED
            )
        except (binascii.Error, zlib.error):
            return b""
        return data[: data.rfind(b"\n") + 1]

    def words(self, tag: str) -> list[str]:
        return self.data(tag)[:_LONGEST_RUN].decode(errors="replace").split()

    def subjects(self, kind: str) -> Iterator[str]:
        return (tag.partition(" ")[2] for tag in self._parts if tag.startswith(f"{kind} "))

    def run(self, tag: str) -> Run:
        if not (match := _RUN.match(self.data(tag)[:_LONGEST_RUN].decode(errors="replace"))):
            return Run()
        words = [line[2:] for line in match[1].split("\n")[:-1]]
        output = "\n".join(line[1:] for line in match[3].split("\n"))
        return Run(shlex.join(words), int(match[2]), output.strip("\n"))

    def runs(self, kind: str) -> Iterator[tuple[str, Run]]:
        """Yield the subject and run of each probe of that kind, unless the host was too slow."""
        overloaded = "overloaded" in self.words("is")
        for subject in self.subjects(kind):
            run = self.run(f"{kind} {subject}")
            if run.command and not (overloaded and (run.timed_out or _GAVE_UP.search(run.output))):
                yield subject, run
