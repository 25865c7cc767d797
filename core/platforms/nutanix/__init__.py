"""The traits of Nutanix."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("Nutanix", added_after_4_7=True, servers=("prismCentral.endpoint.address",))
