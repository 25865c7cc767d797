"""Walks a flow through a platform's stages, and through the two that all platforms share."""

from bootmedic.core.model.cloud import Power
from bootmedic.core.model.path import PathStep
from bootmedic.core.platforms.paths.flow import Flow, Outcome, blocked, passed, unknown
from bootmedic.core.platforms.paths.stage import PathModel, Stage


def _power(flow: Flow) -> Outcome:
    machine = flow.to.machine
    detail = f"{machine.id} is {(machine.status or machine.power).lower()}"
    if machine.power is Power.RUNNING:
        return passed(detail, machine.id)
    if machine.power is Power.UNKNOWN:
        return unknown(detail, machine.id)
    return blocked(f"{detail}: {machine.fault}" if machine.fault else detail, machine.id)


def _route_inside(flow: Flow) -> Outcome:
    """Check the route of a sender that comes by the private address."""
    if flow.jump is None:
        return unknown("a VPN or another network leads here, which cannot be seen")
    if flow.jump.interface.network == flow.to.interface.network is not None:
        return passed("both are on one network")
    subnets = {flow.jump.binding.subnet, flow.to.binding.subnet}
    for router in flow.facts.routers or ():
        if subnets <= set(router.subnets) and not router.fault:
            return passed(f"router {router.id} joins their subnets", router.id)
    return unknown("they are on different networks")


_POWER = Stage("power", "Machine", _power)
_ROUTE_INSIDE = Stage("route-table", "Route table", _route_inside, suspect="the route")


def walk(model: PathModel, flow: Flow) -> tuple[PathStep, ...]:
    """Return what each stage does to the flow, beginning with the machine's power."""
    way_in = model.from_outside
    if not flow.public:
        way_in = (*(model.from_jump if flow.jump else ()), _ROUTE_INSIDE)
    steps = []
    for stage in (_POWER, *way_in, *model.always):
        outcome = stage.check(flow)
        steps.append(
            PathStep(
                stage.id,
                stage.label,
                outcome.result,
                outcome.detail,
                outcome.resources,
                outcome.needs_source,
                outcome.denied,
            )
        )
    return tuple(steps)


def stage_of(model: PathModel, step: PathStep) -> Stage:
    """Return the stage that made a step."""
    stages = (*model.from_outside, *model.from_jump, *model.always, _POWER, _ROUTE_INSIDE)
    return next(stage for stage in stages if stage.id == step.gate)
