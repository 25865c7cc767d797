"""Tells a cluster's machines apart by name."""

import re

from bootmedic.core.model.host import Role

_BOOTSTRAP = re.compile(r"(^|[-_.])bootstrap([-_.]|$)")
_MASTER = re.compile(r"(^|[-_.])(master|control-?plane)([-_.\d]|$)")
_BASTION = re.compile(r"bastion|jump|helper|ssh", re.IGNORECASE)


def role_of(name: str, infra_id: str) -> Role:
    """Return the role of one of the cluster's machines. Workers have names of any kind."""
    own = name.lower().removeprefix(infra_id.lower())  # the cluster's name may hold any word
    if named_like_a_bastion(own):
        return Role.JUMP
    if _BOOTSTRAP.search(own):
        return Role.BOOTSTRAP
    return Role.MASTER if _MASTER.search(own) else Role.WORKER


def named_like_a_bastion(name: str) -> bool:
    return bool(_BASTION.search(name))
