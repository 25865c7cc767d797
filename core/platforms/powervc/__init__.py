"""The traits of IBM PowerVC."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("PowerVC", added_after_4_7=True, copied_to="openstack")
