"""The traits of oVirt and Red Hat Virtualization."""

from bootmedic.core.platforms.traits import Platform

PLATFORM = Platform("oVirt", superseded={"api_vip": "api_vips", "ingress_vip": "ingress_vips"})
