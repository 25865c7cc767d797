"""The traits of IBM's Power Virtual Server."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform(
    "Power Virtual Server", public_cloud=True, private_nodes=True, added_after_4_7=True
)
