"""Recovers the install config, which the installer consumed, into a new directory."""

import hashlib
import os
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from bootmedic.core.diagnosis.installer_commands import installer
from bootmedic.core.diagnosis.missing_evidence import export
from bootmedic.core.errors import Refusal, UnusableInput, reason
from bootmedic.core.fixes.errors import AnswerNeeded, NotApplicable, NothingToDo, Unproven
from bootmedic.core.fixes.guides import guide
from bootmedic.core.fixes.protocol import ChangeHandler, Fix, PlanContext, RunContext
from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.fix import (
    Change,
    FixPlan,
    FixQuestion,
    Instruction,
    Parameter,
    QuestionKind,
    Risk,
    parameters,
)
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.storage.new_file import AlreadyThere, NewFile

_NEXT = {
    DirectoryKind.AGENT: "install-again-with-agent",
    DirectoryKind.SINGLE_NODE: "install-again-on-one-node",
    DirectoryKind.USER_PROVISIONED: "install-again-by-hand",
    DirectoryKind.UNPROVISIONED: "install-again-by-hand",
}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _holds(file: Path, digest: str) -> bool:
    try:
        return _digest(file.read_bytes()) == digest
    except OSError:
        return False


def _folder(planning: PlanContext) -> Path:
    old = Path(planning.snapshot.path)
    if not (answer := planning.request.answer.strip()):
        like = old if old.is_dir() and old.name else Path.home() / "install"
        names = (like.with_name(f"{like.name}-{number}") for number in count(2))
        beside = next(name for name in names if not os.path.lexists(name))
        explanation = (
            "Name a new or empty folder. The old one would reuse its expired certificates."
        )
        raise AnswerNeeded(
            FixQuestion(QuestionKind.NEW_FOLDER, "New install directory", explanation, str(beside))
        )
    folder = Path(answer).expanduser().resolve()
    if folder.is_relative_to(old.resolve()):
        raise UnusableInput("The new folder cannot be inside the old one.", "Name another.")
    return folder


def _plan(planning: PlanContext) -> FixPlan:
    snapshot = planning.snapshot
    if not (inputs := planning.context.install_inputs()):
        raise NotApplicable(
            "This directory no longer holds the whole install config.",
            "Write it anew with `openshift-install create install-config`, in a new directory.",
        )
    folder = _folder(planning)
    digests = {folder / name: _digest(content) for name, content in inputs.items()}
    if all(_holds(file, digest) for file, digest in digests.items()):
        raise NothingToDo(f"{folder} holds the install config already.")
    try:
        occupied = folder.exists() and any(folder.iterdir())
    except OSError as error:
        raise UnusableInput(f"{folder} cannot be used: {reason(error).lower()}.") from None
    if occupied:
        raise UnusableInput(f"{folder} is not empty.", "Name a new or empty folder.")
    changes = (
        Change(
            "write-input",
            f"Write {file.name}, recovered from the old directory's state, into {folder}",
            str(file),
            _by_hand(snapshot, file),
            parameters(sha256=digest, new_folder=not folder.exists()),
            undoable=True,
        )
        for file, digest in digests.items()
    )
    kind = snapshot.cluster.kind
    save = export(snapshot, "First save the evidence, which starting over erases.")
    destroy = Instruction("Destroy the old cluster.", installer(snapshot, "destroy", "cluster"))
    return FixPlan(
        "",
        "Start over with the same configuration",
        changes=tuple(changes),
        risk=Risk.LOW,
        caution="It holds your pull secret, so only you can read it. The old directory is "
        "not changed.",
        undo="Undo removes what was written, unless you have edited it.",
        notes=("Manifests that you added or edited by hand are not recovered.",),
        proof="The files are read back.",
        afterwards=(
            *(save, destroy) * (kind not in _NEXT),
            *guide(_NEXT.get(kind, "install-again"), folder=str(folder), copy=f"{folder}.config"),
        ),
        expects=tuple(Parameter("file", str(file)) for file in digests),
    )


def _by_hand(snapshot: Snapshot, file: Path) -> str:
    agent = file.name.startswith("agent")
    return guide(
        "recover-with-jq",
        folder=str(file.parent),
        query='."*agentconfig.AgentConfig".Config' if agent else _CONFIG_QUERY,
        state=f"{snapshot.folder or 'INSTALL-DIRECTORY'}/.openshift_install_state.json",
        file=str(file),
    )[0].command


def _write(change: Change, work: RunContext) -> str:
    file = Path(change.resource)
    content = work.context.install_inputs().get(file.name, b"")
    if _digest(content) != change["sha256"]:
        raise Refusal("The old directory has changed since the plan was made.", "Plan it again.")
    try:
        if not _holds(file, change["sha256"]):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(NewFile(file)) as new:
                new.file.write(content)
                new.publish()
    except AlreadyThere:
        raise Refusal(f"{file} has appeared meanwhile.", "Name another folder.") from None
    except OSError as error:
        raise Refusal(
            f"{file} could not be written: {reason(error).lower()}.", "Name another folder."
        ) from None
    return "It was written."


def _remove(change: Change, work: RunContext) -> None:
    file = Path(change.resource)
    try:
        if _holds(file, change["sha256"]):
            file.unlink()
    except OSError as error:
        raise Refusal(f"{file} could not be removed: {reason(error).lower()}.") from None
    if change["new_folder"] == "True":
        with suppress(OSError):  # it stays while it holds anything
            file.parent.rmdir()


def _are_there(work: RunContext) -> str:
    files = [Path(name) for name in work.plan.expected("file")]
    for file in files:
        digest = next((c["sha256"] for c in work.plan.changes if c.resource == str(file)), None)
        if not (_holds(file, digest) if digest else file.is_file()):
            raise Unproven(f"{file} is missing, or not as it was written.")
    return f"{files[0].parent} is ready for a new install."


_CONFIG_QUERY = '(."*installconfig.InstallConfig" // ."*agent.OptionalInstallConfig").config'
FIXES = (
    Fix(
        "recover-config",
        "Start over with this config",
        ("certificates-expired",),
        _plan,
        _are_there,
        lambda snapshot, finding: snapshot.config is not None,
        handlers={"write-input": ChangeHandler(_write, _remove)},
        needs_network=False,
    ),
)
