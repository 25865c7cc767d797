"""Compares stored JSON with what was read from it."""


def places(value, path=()):
    """Yield the path and the value of everything in a JSON value, containers too."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), item
            yield from places(item, (*path, key))


def not_read(stored, read):
    """Return the path of each stored value that `read` lacks, or has otherwise."""
    found = dict(places(read))
    return [
        path
        for path, value in places(stored)
        if not (value and isinstance(value, dict | list)) and found.get(path, ...) != value
    ]
