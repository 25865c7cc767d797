"""Diagnoses for the report and the summary."""

from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from functools import cache

from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.model.host import Role
from bootmedic.core.model.observation import State
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named


@cache
def practised(scenario):
    with (
        closing(PracticeCluster(scenario_named(scenario))) as cluster,
        closing(open_case(str(cluster.path), Options(), cluster.environment)) as case,
    ):
        return case.check(CancelToken())


def crowded(diagnosis):
    """With 500 workers, of which every tenth times out."""
    snapshot = diagnosis.snapshot
    host, reach = snapshot.rows["master-0"]
    hosts, reaches = list(snapshot.hosts), list(snapshot.reaches)
    for number in range(500):
        name, state = f"worker-{number}", State.OK if number % 10 else State.TIMEOUT
        best = replace(reach.best, state=state)
        hosts.append(replace(host, name=name, role=Role.WORKER))
        reaches.append(replace(reach, host=name, state=state, best=best, attempts=(best,)))
    return diagnose(replace(snapshot, hosts=tuple(hosts), reaches=tuple(reaches)))


def tainted(record, text):
    """With `text` after every string, but for the cloud's facts, whose addresses are parsed."""
    if type(record) is str:
        return record + text
    if type(record) is tuple:
        return tuple(tainted(each, text) for each in record)
    if is_dataclass(record):
        names = (field.name for field in fields(record) if field.name != "cloud")
        return replace(record, **{name: tainted(getattr(record, name), text) for name in names})
    return record
