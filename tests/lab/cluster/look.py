"""A diagnosis of the booted cluster, in the terms that its tests assert on."""

from dataclasses import replace
from datetime import timedelta

from bootmedic.core.diagnosis.diagnose import diagnose
from tests.support.seen import Seen

_UPTIME = 1800  # in place of that of the machine that runs the tests, which may be anything


class Look(Seen):
    """What these facts would give, had the hosts stayed as they are for some minutes."""

    def __init__(self, facts, minutes=0):
        self._facts = facts
        hosts = tuple(_aged(each, minutes * 60) for each in facts.inspections)
        now = facts.taken_at + timedelta(minutes=minutes)
        super().__init__(diagnose(replace(facts, taken_at=now, inspections=hosts)))
        findings, checks = self.diagnosis.findings, self.diagnosis.checks
        self.checks = {(check.id, check.host): check for check in checks}
        self.inspected = tuple(check.host for check in checks if check.id == "units")
        # Each of these gives the hosts, by the id of a check or a finding.
        self.failed = {}
        for check in checks:
            if check.outcome == "failed":
                self.failed[check.id] = (*self.failed.get(check.id, ()), check.host)
        self.causes = {each.id: each.hosts for each in findings if each.severity == "cause"}
        self.problems = {  # that no other finding explains
            each.id: each.hosts
            for each in findings
            if each.severity == "problem"
            and not each.consequence_of
            and each.id != "install-stopped"
        }

    def later(self, minutes):
        return Look(self._facts, minutes)

    def evidence(self, name):
        return "\n".join(each.text for each in self.finding(name).evidence)


def _aged(host, seconds):
    """A unit that keeps restarting would have started anew."""
    units = tuple(
        unit if unit.restarts else replace(unit, seconds=unit.seconds + seconds)
        for unit in host.starting_units
    )
    return replace(host, uptime=_UPTIME + seconds, starting_units=units)
