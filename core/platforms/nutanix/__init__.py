"""The traits of Nutanix."""

from bootmedic.core.platforms.traits import Platform, RootDisk

PLATFORM = Platform(
    "Nutanix",
    root_disk=RootDisk("osDisk", "diskSizeGiB"),
    added_after_4_7=True,
    servers=("prismCentral.endpoint.address",),
)
