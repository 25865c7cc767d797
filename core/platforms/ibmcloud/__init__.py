"""The traits of IBM Cloud's VPC."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("IBM Cloud", public_cloud=True, private_nodes=True, added_after_4_7=True)
