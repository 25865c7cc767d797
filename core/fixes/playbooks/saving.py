"""Saves a playbook's generated file."""

from pathlib import Path

from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.model.fix import Attachment
from bootmedic.core.storage.new_file import write_atomically


def save_attachment(attachment: Attachment, path: Path) -> None:
    """Write the file, replacing any of that name. Raises BootmedicError."""
    try:
        write_atomically(path, attachment.text.encode())
    except OSError as error:
        cause = f"{path} could not be written: {reason(error).lower()}."
        raise BootmedicError(cause, "Choose another place.") from None
