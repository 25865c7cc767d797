"""The part of a folder or an archive that is one case's. An archive counts as a folder."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Share:
    """The innermost of these paths that holds a file decides. With none, all is the case's."""

    own: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    def holds(self, path: str) -> bool:
        """Also true of what has to be opened to get at the case's files."""
        return not self.others or self.owns(path) or any(is_within(o, path) for o in self.own)

    def owns(self, path: str) -> bool:
        around = [each for each in (*self.own, *self.others) if is_within(path, each)]
        return not around or max(around, key=len) in self.own

    def holds_all_of(self, path: str) -> bool:
        return self.owns(path) and not any(is_within(other, path) for other in self.others)


def is_within(path: str, folder: str) -> bool:
    """Or is the folder itself. The top is the empty path."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def folders_above(path: str) -> list[str]:
    """Nearest first, down to the top."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:length]) for length in reversed(range(len(parts)))]
