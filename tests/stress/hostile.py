"""Names and lines that would do something, if anything took them for more than text."""

import dataclasses
import json
import re
import subprocess
from enum import Enum

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.recording import as_json
from bootmedic.core.model.codec import decode
from bootmedic.core.model.snapshot import Snapshot
from tests.stress import samples
from tests.stress.outputs import recording_of
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.cluster_files import write_key

MARKUP = "<img src=x>&amp;"
# It is a valid name for a file, and its shell code only makes a file called `ran`.
TEXT = f"{MARKUP} $(>ran) ' $(>ran) \" `>ran`;\x1b]0;t\x07\x1b[2J\x9b\u202e\n>ran %h [a](b)"
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
_NAME = re.compile(r"(?=.*[a-z].*[a-z])(?=.*[-. ]).*")  # not an address, nor a word such as `aws`


def directory(home):
    """An install directory with the text wherever a name or a line can be."""
    config = samples.CONFIG | {
        "sshKey": f"{samples.KEY.public} {TEXT}",
        "proxy": {"httpsProxy": TEXT, "noProxy": TEXT},
    }
    config["platform"] = {"aws": {"region": TEXT}}
    node = samples.CLUSTER_OBJECTS["resources/nodes.json"]["items"][0]
    nodes = {"items": [node | {"metadata": {"name": TEXT}, "status": {}}]}
    line = b.journal(f"{samples.REFUSED} {TEXT}", host=MARKUP)
    files = {
        **d.CLUSTER_API,
        **d.machine(f"worker-{TEXT}", InternalIP="192.0.2.30", InternalDNS=TEXT),
        d.STATE: {"*installconfig.InstallConfig": {"config": config}},
        d.LOG: d.log([*d.BOOTSTRAP_FAILED, f"error {samples.REFUSED} {TEXT}"]),
        f"{TEXT}.log": line,
        "not-utf-8-\udcff.log": line,
        f"cut {TEXT}.log.gz": b"\x1f\x8b\x08",
        f"{b.BUNDLE}.tar.gz": b.packed_bundle(
            {
                f"control-plane/{TEXT}/journals/{TEXT}.log": line,
                f"bootstrap/containers/{TEXT}-{b.CONTAINER_ID}.log": line,
                f"serial/{TEXT}.log": line,
                f"{TEXT}.bin": b"\0",
                "resources/nodes.json": nodes,
            }
        ),
    }
    write_key(home / ".ssh" / f"key {TEXT}", samples.KEY)
    one_line = TEXT.replace("\n", "").replace('"', "").replace("%", "")
    (home / ".ssh/config").write_text(
        f'Host 192.0.2.*\n  User "{one_line}"\n{TEXT}\n', encoding="utf-8"
    )
    return d.write(home / f"demo {TEXT}\udcff", files)


def bundle(home, scenario):
    """A support bundle whose sender added the text to every name and sentence."""
    files = recording_of(scenario)
    snapshot = _tainted(decode(Snapshot, json.loads(files[layout.SNAPSHOT])))
    manifest = json.loads(samples.kept_bundle()[layout.MANIFEST])
    manifest |= {"description": TEXT, "case_number": TEXT}
    logins = [each | {"host": TEXT, "user": TEXT} for each in json.loads(files[layout.LOGINS])]
    changed = {layout.SNAPSHOT: as_json(snapshot), layout.MANIFEST: manifest, layout.LOGINS: logins}
    return d.write(home / "bundle", files | changed)


def _tainted(value):
    if dataclasses.is_dataclass(value):
        fields = {f.name: _tainted(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return dataclasses.replace(value, **fields)
    if isinstance(value, tuple):
        return tuple(map(_tainted, value))
    is_name = isinstance(value, str) and not isinstance(value, Enum) and _NAME.match(value)
    return f"{value}{TEXT}" if is_name else value


def assert_runs_nothing_else(command, folder):
    """In a real shell, which finds none of the programs."""
    assert not CONTROL.search(command), command
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd=folder, env={"PATH": "/none"}, capture_output=True
    )
    assert all(line.endswith(b"not found") for line in done.stderr.splitlines()), command
    assert not (folder / "ran").exists(), command
