"""The traits of a platform whose integration comes from its vendor."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("External platform", user_provisioned=True, added_after_4_7=True)
