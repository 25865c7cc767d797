"""Takes the cluster's key into the keyring, and proves it with a login."""

import shlex
from pathlib import Path

from bootmedic.core.errors import Refusal, UnusableInput
from bootmedic.core.fixes.errors import AnswerNeeded, NothingToDo, Unproven
from bootmedic.core.fixes.guides import export, gather
from bootmedic.core.fixes.protocol import ChangeHandler, Fix, PlanContext, RunContext
from bootmedic.core.fixes.source import Source
from bootmedic.core.fixes.targets import first_host, key_file
from bootmedic.core.keys.stored_keys import PassphraseNeeded
from bootmedic.core.model.fix import Change, FixPlan, FixQuestion, QuestionKind, Risk, parameters
from bootmedic.core.model.keys import KeyOrigin, KeyStatus
from bootmedic.core.model.observation import State
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing

_FROM_LOGS = ("key-file-unreadable", "gather-found-no-key")


def _wanted(snapshot: Snapshot) -> str:
    return listing([str(key) for key in snapshot.cluster.ssh_keys or ()], joiner="or")


def _is_kept(snapshot: Snapshot, fingerprint: str) -> bool:
    return any(
        k.origin is KeyOrigin.KEYRING and k.fingerprint == fingerprint for k in snapshot.keys
    )


def _file(planning: PlanContext) -> Path:
    if answer := planning.request.answer.strip():
        return Path(answer).expanduser().absolute()
    snapshot = planning.snapshot
    at_hand = any(key.matches and key.status is KeyStatus.READY for key in snapshot.keys)
    if planning.finding is None and at_hand:
        raise NothingToDo("The cluster's key is at hand already.")
    if file := key_file(snapshot):
        return Path(file)
    which = f": {_wanted(snapshot)}" if snapshot.cluster.ssh_keys else ""
    explanation = (
        f"Choose the private key that the cluster was installed with{which}. It is usually in the "
        ".ssh folder of whoever ran the installer, without .pub at the end of its name."
    )
    raise AnswerNeeded(FixQuestion(QuestionKind.KEY_FILE, "Private key", explanation))


def _plan(planning: PlanContext) -> FixPlan:
    snapshot, file = planning.snapshot, _file(planning)
    try:
        public = planning.context.key_in(file, planning.request.passphrase)
    except PassphraseNeeded as error:
        raise AnswerNeeded(
            FixQuestion(QuestionKind.PASSPHRASE, "Passphrase", error.cause)
        ) from None
    wanted = {key.fingerprint for key in snapshot.cluster.ssh_keys or ()}
    if wanted and public.fingerprint not in wanted:
        raise UnusableInput(
            f"{file.name} is another key: {public.fingerprint}.", f"Look for {_wanted(snapshot)}."
        )
    kept = _is_kept(snapshot, public.fingerprint)
    if kept and planning.finding is None:
        raise NothingToDo(f"{file.name} is in the keyring already.")
    chosen = any(k.origin is KeyOrigin.CHOSEN and k.location == str(file) for k in snapshot.keys)
    change = Change(
        "keep-key",
        f"Store {file.name} ({public.fingerprint}) in the system keyring",
        "this computer's keyring",
        shlex.join(["bootmedic", "keys", "--import", str(file)]),
        parameters(file=file, fingerprint=public.fingerprint, chosen=chosen),
        undoable=not kept,
    )
    host = first_host(snapshot, planning.finding)
    host_name = planning.request.host or (host.name if host and not host.removed else None)
    return FixPlan(
        "",
        f"Use the key {file.name}",
        host=host_name,
        changes=(change,),
        risk=Risk.LOW,
        caution="The key stays on this computer, and its file is not changed.",
        undo="It was in the keyring before." if kept else "Undo takes it out of the keyring again.",
        notes=("It matches the cluster's fingerprint.",) if wanted else (),
        proof=f"bootmedic logs in to {host_name}." if host_name else "",
        afterwards=(export(snapshot), gather(snapshot, "--key", str(file))),
        settles=_FROM_LOGS,
    )


def _keep(change: Change, work: RunContext) -> str | None:
    try:
        return work.context.keep_key(Path(change["file"]), work.passphrase)
    except PassphraseNeeded as error:  # after a restart: a passphrase is never recorded
        if _is_kept(work.context.diagnosis().snapshot, change["fingerprint"]):
            return None
        raise Refusal(error.cause, "Start this fix anew, to give its passphrase.") from None


def _forget(change: Change, work: RunContext) -> None:
    file = None if change["chosen"] == "True" else Path(change["file"])  # the user's own choice
    work.context.forget_key(file, change["fingerprint"])


def _logs_in(work: RunContext) -> str:
    if (host := work.plan.host) is None:
        raise Unproven("No host is known on which to try the key.", "Add one, and check again.")
    if not work.plan.changes:  # the user was to import it
        work.context.refresh([Source.EVERYTHING], None, work.cancel)
    work.say(f"Logging in to {host}…")
    state = work.context.probe(host, work.cancel, log_in=True).state
    if state is State.OK:
        return f"bootmedic logged in to {host}."
    if state is State.OPEN:
        raise Unproven(
            f"No login to {host} was tried, as it may mark the node.", "Allow logins first."
        )
    raise Unproven(f"The login to {host} did not work ({state.label.lower()}).", "Check again.")


FIXES = (
    Fix(
        "use-key",
        "Use the right key",
        ("key-missing", "key-locked", *_FROM_LOGS),
        _plan,
        _logs_in,
        lambda snapshot, finding: snapshot.cluster.ssh_keys != (),
        handlers={"keep-key": ChangeHandler(_keep, _forget)},
    ),
)
