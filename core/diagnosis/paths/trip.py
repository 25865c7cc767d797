"""One connection to be walked: from whom, to which address of which machine."""

from dataclasses import dataclass

from bootmedic.core.diagnosis.paths.senders import AddressSet, Answer
from bootmedic.core.model.cloud import Binding, CloudFacts, Interface, Machine, Subnet
from bootmedic.core.model.path import PathResult, PathStage, PathStep


@dataclass(frozen=True)
class FlowEndpoint:
    machine: Machine
    interface: Interface
    binding: Binding


@dataclass(frozen=True)
class Flow:
    facts: CloudFacts
    to: FlowEndpoint
    port: int
    senders: AddressSet
    jump: FlowEndpoint | None = None  # the sender, if it is a machine on the cloud's own network
    public: bool = False  # it comes in by the public address, if there is one

    def subnet(self, end: FlowEndpoint) -> Subnet | None:
        return next((s for s in self.facts.subnets or () if s.id == end.binding.subnet), None)

    def address_list(self, list_id: str | None) -> tuple[str, ...] | None:
        return next((a.cidrs for a in self.facts.address_lists if a.id == list_id), None)


def passed(gate: PathStage, detail: str, *resources: str) -> PathStep:
    return PathStep(gate, PathResult.PASSED, detail, resources)


def blocked(gate: PathStage, detail: str, *resources: str) -> PathStep:
    return PathStep(gate, PathResult.BLOCKED, detail, resources)


def unknown(gate: PathStage, detail: str, *resources: str, needs_source: bool = False) -> PathStep:
    return PathStep(gate, PathResult.UNKNOWN, detail, resources, needs_source)


def unread(gate: PathStage) -> PathStep:
    return unknown(gate, "could not be read")


def passage_of(answers: set[Answer]) -> PathResult:
    if answers == {True}:
        return PathResult.PASSED
    return PathResult.BLOCKED if answers == {False} else PathResult.UNKNOWN
