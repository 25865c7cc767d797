"""The states of Neutron's resources that stop packets.

DOWN is not among them. It only means that no agent has reported in, and floating IPs, router ports,
and bare-metal and SR-IOV ports read so on clouds that work.
"""

from bootmedic.core.platforms.openstack.entry import Json


def fault(resource: Json) -> str:
    if resource.get("admin_state_up") is False:
        return "it is administratively down"
    return "its status is ERROR" if resource.get("status") == "ERROR" else ""


def port_fault(port: Json) -> str:
    unbound = port.get("binding:vif_type") == "binding_failed"  # shown to administrators only
    return fault(port) or ("Neutron could not bind it to its hypervisor" if unbound else "")
