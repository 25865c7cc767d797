"""The part of a folder or an archive that is one case's. An archive counts as a folder."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CaseScope:
    """The paths of this case and of others. A file belongs to the innermost, or else to this."""

    own: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    def holds(self, path: str) -> bool:
        """Return whether the path is the case's, or must be opened to reach the case's files."""
        return not self.others or self.owns(path) or any(is_within(o, path) for o in self.own)

    def owns(self, path: str) -> bool:
        around = [each for each in (*self.own, *self.others) if is_within(path, each)]
        return not around or max(around, key=len) in self.own

    def holds_all_of(self, path: str) -> bool:
        return self.owns(path) and not any(is_within(other, path) for other in self.others)


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or lies in it. The top folder is ""."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def folders_above(path: str) -> list[str]:
    """List the folders that contain the path, nearest first."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:length]) for length in reversed(range(len(parts)))]
