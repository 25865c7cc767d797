"""An install directory, read again as the installer writes to it."""

from dataclasses import replace

from bootmedic.core.bundle.recording import read_recording
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.progress import Outcome
from bootmedic.core.sources.install_dir import InstallDirectory, read_install_directory
from bootmedic.core.sources.locating.location import Location
from bootmedic.core.ssh.sftp_tree import ServerLost


class FollowedDirectory:
    def __init__(self, location: Location, cancel: CancelToken) -> None:
        self._seen = location.signature()
        self.latest = read_install_directory(location, cancel)
        self.recording = read_recording(location.recording) if location.recording else None
        if self.recording and (then := self.recording.snapshot):
            # Where the bundle holds the installer's log, today's reading of it is the better.
            read = self.latest.progress
            progress = then.progress if read.outcome is Outcome.UNKNOWN else read
            self.latest = replace(self.latest, cluster=then.cluster, progress=progress)

    def reread(self, cancel: CancelToken) -> bool:
        """True if it had changed."""
        old, location = self.latest, self.latest.location
        try:
            if (signature := location.signature()) == self._seen:
                return False
            new = read_install_directory(location, cancel)
        except ServerLost:  # what was read before still holds
            return False
        self._seen = signature
        if old.cluster.infra_id and new.key != old.key:  # its host keys and settings are not ours
            note = FileWarning(location.label, "no longer holds this cluster; open it again")
            progress = replace(old.progress, outcome=Outcome.DESTROYED)
            new = replace(old, hosts=(), progress=progress, warnings=(note,))
        self.latest = new
        return True


def what_is_planned(directory: InstallDirectory) -> object:
    """While this stays the same, so do the hosts and endpoints."""
    return directory.hosts, directory.cluster, directory.progress.phase, directory.progress.outcome
