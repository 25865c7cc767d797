"""A made-up cloud, with a stage of its own and groups that can deny."""

from bootmedic.core.platforms.paths.flow import blocked, passed
from bootmedic.core.platforms.paths.groups import GROUPS
from bootmedic.core.platforms.paths.stage import Advice, PathModel, Stage
from bootmedic.core.platforms.traits import Ability, Platform


def _drawbridge(flow):
    if flow.facts.gateways:
        return passed("it is down")
    return blocked("it is up", flow.to.interface.network)


def _advise(block):
    command = PLATFORM.command("lower", network=block.resource)
    return Advice("drawbridge-up", "its drawbridge is up", "Nobody gets in.", "Lower it.", command)


PLATFORM = Platform(
    "Nimbus",
    commands={"lower": "nimbus lower {network}", "start": "nimbus wake {id}"},
    abilities=frozenset({Ability.INVENTORY}),
    paths=PathModel(
        from_outside=(Stage("drawbridge", "Drawbridge", _drawbridge, _advise, "the drawbridge"),),
        from_jump=(),
        always=(GROUPS,),
        rule_command=lambda snapshot, rule: f"nimbus allow {rule.group} {rule.cidr} {rule.port}",
    ),
)
