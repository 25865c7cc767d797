"""Keeps bootmedic's own log: what it did, redacted, in the user's data folder.

Any module logs through `logging.getLogger(__name__)`. It passes values as arguments, and
durations as floats, so that a line that only repeats itself can be recognised.
"""
