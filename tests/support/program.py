"""Runs the installed command."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support import forking

PROGRAM = str(Path(sys.executable).parent / "bootmedic")


def bootmedic(*arguments, stdin=b"", **options):
    """With any option for `subprocess.run`, Python starts afresh, as it does for a user."""
    command = [PROGRAM, *map(str, arguments)]
    if options or not forking.possible():
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=90, **options)
    else:
        done = forking.run(command, stdin, timeout=90)
    done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    assert "Traceback" not in done.err and "went wrong inside" not in done.err, done.err
    return done


def diagnose(*arguments):
    return json.loads(bootmedic("diagnose", "--json", *arguments).out)
