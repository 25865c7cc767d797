"""A bundle, opened: what its maker saw, judged by today's rules."""

from dataclasses import replace

from bootmedic.core.bundle.recording import Recording
from bootmedic.core.model.cloud import QueryState
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot


def replayed(recording: Recording, own: Snapshot) -> Snapshot:
    """`own` is what the bundle's files give without the recording."""
    warnings = (*own.warnings, *recording.warnings)
    if (recorded := recording.snapshot) is None:
        return replace(own, warnings=warnings, manifest=recording.manifest)
    cloud = recorded.cloud
    return replace(
        recorded,
        path=own.path,
        progress=own.progress,
        reaches=tuple(replace(reach, checking=False) for reach in recorded.reaches),
        cloud=replace(cloud, asking=QueryState.ANSWERED)
        if cloud and cloud.asking is QueryState.UNDER_WAY
        else cloud,
        kube=recorded.kube or own.kube,
        warnings=(*recorded.warnings, *warnings),
        logs=own.logs,
        rules=own.rules,
        checking=False,
        awaiting_answers=own.awaiting_answers,
        reading_logs=own.reading_logs,
        recorded=True,
        manifest=recording.manifest,
    )


def as_recording(diagnosis: Diagnosis) -> Diagnosis:
    """It was judged as it stood then, but nothing can be done from here."""
    findings = tuple(replace(finding, actions=(), fixes=()) for finding in diagnosis.findings)
    snapshot = replace(diagnosis.snapshot, mode=Mode.ARCHIVE)
    return replace(diagnosis, snapshot=snapshot, findings=findings)
