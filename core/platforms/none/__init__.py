"""The traits of a cluster that is integrated with no platform."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("No platform", user_provisioned=True)
