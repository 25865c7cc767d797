"""Exports the routes that were found as an ssh command or an ssh_config. Functions may block."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bootmedic.core.case.case import Case
from bootmedic.core.errors import BootmedicError, UnusableInput, reason
from bootmedic.core.ssh.host_config import Strictness
from bootmedic.core.storage.new_file import write_atomically
from bootmedic.core.transfers.names import Naming, shown
from bootmedic.core.tunnels.hops import Hop, Routes, nameable, slug
from bootmedic.core.tunnels.quoting import Shell, config_word, without_tokens
from bootmedic.core.wording import host_port

_HEADER = "# Written by bootmedic"
_USUAL_KNOWN_HOSTS = ["known_hosts", "known_hosts2"]


@dataclass(frozen=True, slots=True)
class Export:
    """The exported text, and what the user must know to use it."""

    text: str
    notes: tuple[str, ...]
    cluster: str = ""  # as the aliases spell it
    example_alias: str = ""


def ssh_command(case: Case, name: str, shell: Shell | None = None) -> Export:
    """Write a command. Each jump is a nested ssh, as -i and -o do not reach the hops of -J."""
    shell, host = shell or Shell.here(), case.host(name)
    if (hop := Routes(case, shell).to(host.name)) is None:
        why = "has been removed" if host.removed else "has no known address"
        raise BootmedicError(f"{host.name} {why}.", "Choose another host, or add an address.")
    return Export(shell.typed(_ssh(hop, shell)), _notes(hop.chain()))


def ssh_config(case: Case, shell: Shell | None = None) -> Export:
    """Write a Host block for each host that has an address."""
    shell = shell or Shell.here()
    if not (hops := Routes(case, shell).everywhere()):
        raise BootmedicError("No host has a known address.", "Add a host, then export again.")
    prefix, taken = slug(case.directory.cluster.title), set[str]()
    aliases = {h.name: slug(Naming().claim(f"{prefix}-{slug(h.name)}", taken)) for h in hops}
    example = aliases[hops[-1].name]
    lines = [
        f"{_HEADER} for the cluster {prefix}.",
        f"# Use it as `ssh -F THIS_FILE {example}`, or Include it at the top of ~/.ssh/config.",
    ]
    for hop in hops:
        lines += ["", *_block(hop, aliases, shell)]
    return Export("\n".join(lines) + "\n", _notes(hops), prefix, example)


def save_ssh_config(export: Export, path: Path) -> None:
    """Write the file. It replaces only an earlier export, never the user's own ssh_config."""
    try:
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(_HEADER)) not in (b"", _HEADER.encode()):
                    raise UnusableInput(
                        f"{path} was not written by bootmedic, so it was left as it is.",
                        "Choose another name, and Include that file.",
                    )
        write_atomically(path, export.text.encode(errors="replace"))
    except OSError as error:
        raise UnusableInput(
            f"{path} could not be written: {reason(error)}.", "Choose another folder."
        ) from error


def _block(hop: Hop, aliases: dict[str, str], shell: Shell) -> Iterator[str]:
    config, before = hop.route.config, hop.before
    yield from (f"# {note}" for note in _notes([hop]))
    if hop.host_key:
        yield f"# Its host key was {hop.host_key}"
    options = [
        ("HostName", config_word(without_tokens(config.hostname))),
        ("User", config_word(config.user)),
        ("Port", str(config.port)),
        *(("IdentityFile", _path_word(file)) for file in hop.key_files),
        *_trust(hop),
    ]
    # An Include of the user's file would loop as soon as that file included this one.
    if hop.options.in_users_config:
        yield "# Your own ssh_config holds its ProxyCommand, so a first ssh goes there by that."
        command = shell.join(_ssh(hop, shell, host_port("127.0.0.1", config.port)))
        options.append(("ProxyCommand", without_tokens(command)))
    elif before and not before.options.in_users_config:
        options.append(("ProxyJump", aliases[before.name]))
    else:
        options.append(("ProxyCommand", _proxy_command(hop, shell) or "none"))
    yield f"Host {aliases[hop.name]}"
    yield from (f"    {keyword} {value}" for keyword, value in options)


def _ssh(hop: Hop, shell: Shell, onward: str | None = None) -> list[str]:
    config, words, options = hop.route.config, ["ssh"], []
    for file in hop.key_files:
        if "%" in str(file):  # -i looks for the file before it expands tokens, and again after
            options.append(("IdentityFile", _path_word(file)))
        else:
            words += ["-i", file.as_posix()]
    options += _trust(hop)
    if command := _proxy_command(hop, shell):
        options.append(("ProxyCommand", command))
    elif hop.overruled and not hop.options.in_users_config:
        options.append(("ProxyCommand", "none"))
    for keyword, value in options:
        words += ["-o", f"{keyword}={value}"]
    if config.port != 22 or hop.overruled:
        words += ["-p", str(config.port)]
    if onward:
        words += ["-W", onward]
    if config.user.isalnum():
        return [*words, f"{config.user}@{hop.dialled_as}"]
    return [*words, "-l", config.user, hop.dialled_as]


def _trust(hop: Hop) -> Iterator[tuple[str, str]]:
    """Yield the options by which the two ends know each other, besides the key file."""
    config = hop.route.config
    if hop.key_is_certain:
        yield "IdentitiesOnly", "yes"
    for file in filter(nameable, config.certificate_files):
        yield "CertificateFile", _path_word(file)
    if hop.host_key_alias:
        yield "HostKeyAlias", config_word(hop.host_key_alias)
    if config.strictness > Strictness.UNSET:
        yield "StrictHostKeyChecking", config.strictness.name.lower()
    if revoked := list(filter(nameable, config.revoked_keys_files)):
        yield "RevokedHostKeys", " ".join(map(_path_word, revoked))
    known_hosts = list(filter(nameable, config.known_hosts_files))
    if known_hosts and [file.name for file in known_hosts] != _USUAL_KNOWN_HOSTS:
        yield "UserKnownHostsFile", " ".join(map(_path_word, known_hosts))


def _proxy_command(hop: Hop, shell: Shell) -> str | None:
    config = hop.route.config
    if hop.before:
        words = _ssh(hop.before, shell, host_port(config.hostname, config.port))
    elif hop.options.proxy_command:
        words = list(hop.options.proxy_command)
    else:
        return None
    return without_tokens(shell.join(words))


def _path_word(path: Path) -> str:
    return config_word(without_tokens(path.as_posix()))


def _notes(hops: Iterable[Hop]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(shown(note) for hop in hops for note in hop.notes))
