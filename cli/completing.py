"""What may come next on a command line, read from its grammar. No answer means a file name."""

import re
import shlex
from argparse import Action, ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from bootmedic.cli.arguments import build_parser
from bootmedic.core.errors import BootmedicError
from bootmedic.core.practice.scenarios import SCENARIOS

Candidate = tuple[str, str]  # a word and its meaning

# A shell puts the word on the command line as it is, and a host's name is a stranger's data.
_PLAIN_WORD = re.compile(r"[\w.:-]+", re.ASCII)


def candidates(words: Sequence[str]) -> list[Candidate]:
    """List the completions of the last of `words`, which follow the program's name."""
    *typed, begun = words
    found = () if "--" in typed else _after([word for word in typed if word != "="], begun)
    return [each for each in found if each[0].startswith(begun) and _PLAIN_WORD.fullmatch(each[0])]


def _after(typed: Sequence[str], begun: str) -> Iterator[Candidate]:
    _, commands = build_parser()
    name, waiting, values = "", None, list[str]()
    for word in typed:
        if waiting:
            waiting = None
        elif word.startswith("-") and word != "-":
            option = commands[name or "window"]._option_string_actions.get(word)
            waiting = option if option and option.nargs != 0 else None
        elif word in commands and not (name or values):
            name = word
        else:
            values.append(word)
    parser = commands[name or "window"]
    positionals = [action for action in parser._actions if not action.option_strings]
    if begun.startswith("-"):
        yield from _options(parser)
    elif waiting:
        yield from _values(waiting, values)
    elif not (name or values):
        yield from ((each, (sub.description or "").rstrip(".")) for each, sub in commands.items())
    elif len(values) < len(positionals):
        yield from _values(positionals[len(values)], values)


def _options(parser: ArgumentParser) -> Iterator[Candidate]:
    for action in parser._actions:
        yield from ((option, action.help or "") for option in action.option_strings)


def _values(action: Action, given: Sequence[str]) -> Iterator[Candidate]:
    if action.choices:
        yield from ((choice, "") for choice in action.choices)
    elif action.metavar == "SCENARIO":
        yield from ((scenario.name, scenario.title) for scenario in SCENARIOS)
    elif action.metavar == "FIX":
        from bootmedic.core.fixes.catalogue import FIXES

        yield from ((name, fix.title) for name, fix in FIXES.items())
    elif action.metavar in ("HOST", "NODE") and given:
        with suppress(BootmedicError, OSError, ValueError, RuntimeError):
            yield from _hosts(given[0])


def _hosts(word: str) -> Iterator[Candidate]:
    """Yield the hosts of a folder on this computer. Pressing Tab dials nothing."""
    from bootmedic.core.case.environment import Environment
    from bootmedic.core.case.opening import open_case
    from bootmedic.core.case.options import Options

    # Bash and zsh hand the word over as it was typed, with its quotes.
    folder = Path(word if Path(word).is_dir() else " ".join(shlex.split(word))).expanduser()
    if folder.is_dir():
        with closing(open_case(str(folder), Options(offline=True), Environment.real())) as case:
            yield from ((host.name, host.role.value) for host in case.diagnosis().snapshot.hosts)
