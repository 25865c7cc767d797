"""The traits of Alibaba Cloud."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("Alibaba Cloud", public_cloud=True, private_nodes=True, added_after_4_7=True)
