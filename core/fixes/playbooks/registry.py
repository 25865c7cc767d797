"""Lists what supplies the playbooks' values and files."""

from collections.abc import Callable, Mapping

from bootmedic.core.fixes.playbooks import basics
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import Attachment
from bootmedic.core.model.snapshot import Snapshot

# An empty value is unknown. A later supplier's value replaces an earlier one's.
VALUES: tuple[Callable[[Snapshot, Finding], Mapping[str, str | None]], ...] = (
    basics.values,
    # A module's own line goes here.
)
# By the name that a step's `file` gives. None means that too little is known to write it.
FILES: dict[str, Callable[[Snapshot, Finding], Attachment | None]] = {
    # A generator's own line goes here.
}
