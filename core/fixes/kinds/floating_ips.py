"""Uses a floating IP, attaches one, or releases those that were left behind."""

from bootmedic.core.diagnosis.cloud_machines import leaked_floating_ips
from bootmedic.core.fixes.errors import NotApplicable, NothingToDo, Unproven
from bootmedic.core.fixes.guides import export, gather
from bootmedic.core.fixes.protocol import ChangeHandler, Fix, PlanContext, RunContext
from bootmedic.core.fixes.source import Source
from bootmedic.core.fixes.targets import (
    GATHER_FAILURES,
    cloud_facts,
    first_host,
    host_answers,
    named_host,
)
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import Change, FixPlan, Parameter, Risk, parameters
from bootmedic.core.model.host import Host, Scope
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.api.protocol import FloatingIps, required
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.platforms.traits import Ability
from bootmedic.core.wording import count, listing

_MISDIALLED = "installer-used-private-address"


def _floating_ips(work: RunContext) -> FloatingIps:
    return required(work.cloud().floating_ips)


def _public(host: Host | None) -> str | None:
    addresses = host.addresses if host else ()
    return next((a.address for a in addresses if a.scope is Scope.PUBLIC), None)


def _plan_use(planning: PlanContext) -> FixPlan:
    host = named_host(planning)
    if (address := _public(host)) is None:
        raise NotApplicable(
            f"{host.name} has no public address.", "attach-floating-ip gives it one."
        )
    return FixPlan(
        "",
        f"Use {address}, the public address of {host.name}",
        host=host.name,
        instructions=(gather(planning.snapshot),),
        notes=(
            "Your key is fine, and nothing needs changing: bootmedic uses that address already.",
        ),
        proof=f"bootmedic logs in to {host.name}.",
        afterwards=(export(planning.snapshot),),
        settles=(_MISDIALLED, *GATHER_FAILURES),
    )


def _can_attach(snapshot: Snapshot, finding: Finding) -> bool:
    host = first_host(snapshot, finding)
    known = host is not None and snapshot.machine_of(host) is not None
    able = platform_named(snapshot.cluster.platform).can(Ability.FLOATING_IPS, snapshot.cluster)
    return known and able and _public(host) is None


def _plan_attach(planning: PlanContext) -> FixPlan:
    snapshot, host = planning.snapshot, named_host(planning)
    facts, machine = cloud_facts(snapshot), snapshot.machine_of(host)
    if address := _public(host):
        raise NothingToDo(f"{host.name} has the floating IP {address}.")
    ways = [
        (interface.id, binding.address, router.external_network)
        for interface in (machine.interfaces if machine else ())
        for binding in interface.bindings
        for router in facts.routers or ()
        if binding.subnet in router.subnets
        and router.external_network
        and ":" not in binding.address
    ]
    if not ways:
        raise NotApplicable(
            f"No router joins the subnet of {host.name} to an external network, so a floating IP "
            "cannot work.",
            "Go through a bastion or a VPN.",
        )
    port, fixed, network = ways[0]
    platform = platform_named(facts.platform)
    change = Change(
        "attach-floating-ip",
        f"Allocate a floating IP on {network}, and attach it to {host.name} ({fixed})",
        port,
        platform.command("attach-floating-ip", port=port, address=fixed, network=network),
        parameters(address=fixed, network=network),
        undoable=True,
    )
    return FixPlan(
        "",
        f"Attach a floating IP to {host.name}",
        host=host.name,
        account=facts.account,
        changes=(change,),
        risk=Risk.LOW,
        caution="It counts against the project's quota, and exposes the ports that the host's "
        "security groups admit.",
        undo="Undo releases the address.",
        proof=f"bootmedic logs in to {host.name} at the new address.",
        afterwards=(export(snapshot),),
        temporary=True,
        settles=(_MISDIALLED, *GATHER_FAILURES),
    )


def _attach(change: Change, work: RunContext) -> str:
    address = _floating_ips(work).attach(
        change.resource, change["address"], change["network"], work.mark, work.cancel
    )
    return f"The new address is {address}."


def _detach(change: Change, work: RunContext) -> None:
    if not _floating_ips(work).detach(change.resource, work.mark, work.cancel):
        work.accept_as_gone(f"the floating IP or its port {change.resource}")


def _answers_at_new_address(work: RunContext) -> str:
    work.context.refresh([Source.CLOUD], None, work.cancel)
    try:
        return host_answers(work)
    except Unproven as error:
        advice = (
            "Its security groups may admit SSH only from inside: see whether allow-ssh applies now."
        )
        raise Unproven(error.cause, advice) from None


def _plan_release(planning: PlanContext) -> FixPlan:
    facts = cloud_facts(planning.snapshot)
    if facts.floating_ips is None or facts.machines is None:
        why = f": {facts.gaps[0].why}" if facts.gaps else "."
        raise NotApplicable(f"This cloud's floating IPs could not be read{why}")
    if not (leaked := leaked_floating_ips(planning.snapshot)):
        raise NothingToDo("This cluster has left no floating IP behind.")
    changes = (
        Change(
            "release-floating-ip",
            f"Release {ip.address}" + (f" (“{ip.description}”)" if ip.description else ""),
            ip.id,
            platform_named(facts.platform).command("release-floating-ips", ids=ip.id),
        )
        for ip in leaked
    )
    return FixPlan(
        "",
        f"Release {count(len(leaked), 'floating IP')}: {listing([ip.address for ip in leaked], 3)}",
        account=facts.account,
        changes=tuple(changes),
        risk=Risk.LOW,
        caution="The installer made it for this cluster, and nothing is attached to it. Your API "
        "and ingress addresses are never touched.",
        undo="It cannot be undone: the address returns to the pool, and may go to somebody else.",
        proof="The cloud is asked again.",
        expects=tuple(Parameter("gone", ip.id) for ip in leaked),
    )


def _release(change: Change, work: RunContext) -> str | None:
    if _floating_ips(work).release(change.resource, work.cancel):
        return "It was released."
    work.accept_as_gone(f"the floating IP {change.resource}")
    return None


def _are_gone(work: RunContext) -> str:
    work.say("Asking the cloud again…")
    for _ in work.tries(2):
        work.context.refresh([Source.CLOUD], None, work.cancel)
        held = cloud_facts(work.context.diagnosis().snapshot).floating_ips
        if held is not None and not any(ip.id in work.plan.expected("gone") for ip in held):
            return "The project no longer holds it."
    raise Unproven("The cloud still lists it, or could not be asked.", "Check again in a minute.")


FIXES = (
    Fix(
        "use-floating-ip",
        "Use the public address",
        (_MISDIALLED,),
        _plan_use,
        host_answers,
        lambda snapshot, finding: _public(first_host(snapshot, finding)) is not None,
    ),
    Fix(
        "attach-floating-ip",
        "Attach a floating IP",
        (_MISDIALLED, "floating-ip-missing"),
        _plan_attach,
        _answers_at_new_address,
        _can_attach,
        (Source.CLOUD,),
        {"attach-floating-ip": ChangeHandler(_attach, _detach)},
        acts_on=Source.CLOUD,
        afterwards=lambda snapshot: (export(snapshot), gather(snapshot)),
    ),
    Fix(
        "release-floating-ip",
        "Release it",
        ("floating-ip-leaked",),
        _plan_release,
        _are_gone,
        depends_on=(Source.CLOUD,),
        handlers={"release-floating-ip": ChangeHandler(_release)},
        acts_on=Source.CLOUD,
        verify_timeout=10,
    ),
)
