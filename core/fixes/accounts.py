"""Keeps a run to the cloud account or the cluster in which it began."""

from bootmedic.core.errors import Refusal
from bootmedic.core.model.fix import AccountIds, FixPlan
from bootmedic.core.wording import listing


class OtherAccount(Refusal):
    """The current login is not to the account or cluster in which the fix began."""

    def __init__(self, plan: FixPlan, evidence: str, next_step: str = "") -> None:
        super().__init__(
            f"This fix belongs to {plan.account}, but {evidence}. Nothing was done there.",
            f"Go back to the login that the fix was made with, and try again. {next_step}".strip(),
        )


def is_same(plan: FixPlan, recorded: AccountIds, current: AccountIds) -> bool:
    """Return whether the ids prove the same account. Raises OtherAccount if they differ."""
    now = {each.name: each.value for each in current}
    differences = [
        f"its {each.name} is {now[each.name]}, not {each.value}"
        for each in recorded
        if each.value and now.get(each.name) and each.value != now[each.name]
    ]
    if differences:
        raise OtherAccount(plan, f"the present login leads elsewhere: {listing(differences)}")
    return bool(recorded) and all(each.value for each in (*recorded, *current))


def not_found(plan: FixPlan, resource: str) -> OtherAccount:
    """Build the error for a missing resource in an account that is not proven the same."""
    return OtherAccount(
        plan,
        f"the present login does not find {resource}, and nothing proves that it leads to the "
        "same account",
        "If this is that login, check in the cloud's console what is left.",
    )
