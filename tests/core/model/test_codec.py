import dataclasses
import json
import typing
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.codec import (
    NOT_STORED,
    decode,
    describe_losses,
    encode,
    rewritten,
    salvage,
)
from bootmedic.core.model.observation import Attempt
from bootmedic.core.model.progress import Progress
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot

ATTEMPT = {"address": "192.0.2.1", "port": 22, "kind": "direct"}
SNAPSHOT = {
    "taken_at": "2025-03-01T12:00:00+00:00",
    "path": "demo",
    "mode": "live",
    "cluster": {"kind": "terraform"},
    "progress": {},
}
ZONES = st.sampled_from([UTC, timezone(timedelta(hours=-9, minutes=-30))])


def values(kind):
    """Fills every field, where hypothesis alone would leave the defaults."""
    arguments = typing.get_args(kind)
    if typing.get_origin(kind) is tuple:
        return st.lists(values(arguments[0]), max_size=2).map(tuple)
    if arguments:
        return st.one_of(*map(values, arguments))
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        stored = (f for f in dataclasses.fields(kind) if f.metadata != NOT_STORED)
        return st.builds(kind, **{f.name: values(hints[f.name]) for f in stored})
    special = {
        datetime: st.datetimes(timezones=ZONES),
        float: st.floats(-1e18, 1e18),
        int: st.integers(-(2**63), 2**63),
    }
    return special[kind] if kind in special else st.from_type(kind)


@given(values(Diagnosis))
def test_a_snapshot_and_its_findings_come_back_from_json(diagnosis):
    decoded = decode(Diagnosis, json.loads(json.dumps(encode(diagnosis))))

    assert decoded == diagnosis
    assert decoded.snapshot.mode is diagnosis.snapshot.mode


def test_unknown_fields_are_ignored_and_optional_ones_default():
    stored = {**SNAPSHOT, "later": 1, "progress": {"later": [{}]}}

    assert decode(Snapshot, stored) == Snapshot(
        datetime(2025, 3, 1, 12, tzinfo=UTC),
        "demo",
        Mode.LIVE,
        Cluster(DirectoryKind.TERRAFORM),
        Progress(),
    )


def test_a_time_without_a_zone_is_utc():
    progress = decode(Progress, {"started_at": "2025-03-01T12:00:00"})

    assert progress.started_at == datetime(2025, 3, 1, 12, tzinfo=UTC)


def test_a_whole_number_serves_as_a_float():
    assert repr(decode(Attempt, {**ATTEMPT, "latency_ms": 3}).latency_ms) == "3.0"


def with_attempt(**fields):
    return {"reaches": [{"host": "a", "best": {**ATTEMPT, **fields}}]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": None}, "path is not a valid str"),
        ({"checking": 1}, "checking is not a valid bool"),
        ({"mode": "hunter2"}, "mode is not a valid Mode"),
        ({"mode": []}, "mode is not a valid Mode"),
        ({"taken_at": "hunter2"}, "taken_at is not a valid datetime"),
        ({"taken_at": 5}, "taken_at is not a valid datetime"),
        ({"hosts": "abc"}, "hosts is not a valid list"),
        ({"hosts": [[]]}, "hosts[0] is not a valid dict"),
        ({"cluster": {}}, "cluster.kind is missing"),
        (with_attempt(port=True), "reaches[0].best.port is not a valid int"),
        (with_attempt(port=10**400), "reaches[0].best.port is not a valid int"),
        (with_attempt(latency_ms=float("nan")), "reaches[0].best.latency_ms is not a valid float"),
        (with_attempt(port=22.5), "reaches[0].best.port is not a valid int"),
        (with_attempt(latency_ms=10**400), "reaches[0].best.latency_ms is not a valid float"),
    ],
)
def test_a_wrong_shape_names_the_field_and_not_its_value(change, message):
    with pytest.raises(UnusableInput) as raised:
        decode(Snapshot, {**SNAPSHOT, **change})

    assert str(raised.value) == f"Snapshot.{message}"


@dataclasses.dataclass(frozen=True)
class Circle:
    radius: int = 0


@dataclasses.dataclass(frozen=True)
class Square:
    side: int = 0


@dataclasses.dataclass(frozen=True)
class Either:
    shape: Circle | Square | None = None
    number: float | int | str = 0
    text: None | Mode | str = None  # noqa: RUF036 (the order is what is tested)


@pytest.mark.parametrize(
    "record",
    [Either(Square(2), 3, "other"), Either(Circle(1), 3.0, Mode.LIVE), Either(None, "3", None)],
)
def test_a_union_comes_back_as_the_arm_that_was_written(record):
    assert repr(decode(Either, json.loads(json.dumps(encode(record))))) == repr(record)


def test_a_union_without_none_refuses_it():
    with pytest.raises(UnusableInput, match="number is not a valid"):
        decode(Either, {"number": None})


def test_an_unknown_value_costs_its_field_or_else_its_own_small_record():
    steps = [{"rung": rung, "passed": True, "detail": ""} for rung in ("later", "tcp")]
    stored = SNAPSHOT | with_attempt(state="later", steps=steps)

    snapshot, losses = salvage(Snapshot, stored)

    best = snapshot.reaches[0].best
    assert (best.state, [step.rung for step in best.steps]) == ("unchecked", ["tcp"])
    assert losses == [
        "reaches[0].best.state is not a valid State",
        "reaches[0].best.steps[0].rung is not a valid ConnectStage, so reaches[0].best.steps[0] "
        "is left out",
    ]


def test_half_an_entry_is_never_read():
    stored = SNAPSHOT | with_attempt(route=["bastion", 5], later=1)
    stored["reaches"].append({"host": "b"})

    snapshot, losses = salvage(Snapshot, stored)

    assert [reach.host for reach in snapshot.reaches] == ["b"]
    assert losses == ["reaches[0].best.route[1] is not a valid str, so reaches[0] is left out"]


def test_a_loss_that_recurs_is_named_once():
    losses = [f"hosts[{n}].later is an unknown field" for n in range(500)]

    assert describe_losses(losses) == f"{losses[0]} (and 499 alike)"


def test_rewriting_keeps_what_was_not_read():
    stored = {"phase": "later", "later": 1, "evidence": [7, {"source": "a", "text": "b", "c": 2}]}
    old = salvage(Progress, stored).record
    new = dataclasses.replace(old, first_line=9, evidence=old.evidence * 2)

    written = rewritten(stored, old, new, Progress)

    assert (written["phase"], written["later"], written["first_line"]) == ("later", 1, 9)
    assert written["evidence"] == [stored["evidence"][1]] * 2 + [7]
