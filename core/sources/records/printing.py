"""Tells what a program merely prints, such as a script or a manifest, from what it reports."""

import re

from bootmedic.core.sources.records.entries import Entry

_BLOCK = re.compile(r"#!/|apiVersion: \S+$")
_LINE = re.compile(r'\++ |\s*# |\{"(?:apiVersion"|kind":"(?!Status"))')
_MANIFEST_LINE = re.compile(r"\s|$|- |---|(?!status:|[Ee]rror:)[a-z]\w*:(?: |$)")
_ECHO = re.compile(r"""\b(?:echo|printf) +(?:-\w+ +)?\\*["'$].*?(?=\\n|$)""", re.MULTILINE)
_DUMP = re.compile(r'\{\\*"(?:apiVersion\\*"|kind\\*":\\*"(?!Status\b))')


class PrintTracker:
    """Tracks whether a log's records, taken in order, are part of a script or manifest."""

    def __init__(self) -> None:
        self._block = ""  # how the script or manifest that is being printed began

    def is_printed(self, head: Entry) -> bool:
        if head.labelled or not self._goes_on(head):
            self._block = ""
        if not head.labelled and (start := _BLOCK.match(head.message)):
            self._block = start[0]
        return bool(self._block or _LINE.match(head.message))

    def _goes_on(self, entry: Entry) -> bool:
        if self._block == "#!/":  # a script has no end mark: an error or another program ends it
            return not entry.level and entry.program != "systemd"
        return bool(self._block and _MANIFEST_LINE.match(entry.message))


def without_printed(text: str, level: str) -> str:
    """Remove a script's `echo`, or an object that a routine message quotes."""
    if level in ("info", "debug") and "{" in text and (dump := _DUMP.search(text)):
        text = text[: dump.start()]
    return _ECHO.sub("", text) if "echo " in text or "printf " in text else text
