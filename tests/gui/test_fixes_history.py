"""Fixes in the History, and what the window does about those that are left behind."""

from contextlib import closing
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QPushButton

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.export.draft import Draft, usual_request
from bootmedic.core.model.fix import RunState
from bootmedic.core.practice.changes import PracticeChanges
from bootmedic.core.practice.world import LAPTOP
from bootmedic.gui.export.dialog import ExportDialog

pytestmark = pytest.mark.slow


def test_a_fix_is_undone_from_the_history(practice, user):
    practice.start("private-subnet")
    user.click("Go through a bastion")
    user.click("Apply")
    user.click("Done")
    choices = user.view.session.case.settings
    assert choices.jump

    user.click("History")
    user.sees("The jump host is")
    user.click("Undo…")
    user.click("Undo it")
    user.click("Done")

    user.sees("Reverted")
    assert (choices.jump, practice.states) == ("", [RunState.UNDONE])
    assert not user.matching(QPushButton, "Undo")


def test_an_opening_is_listed_until_it_is_closed(practice, user):
    practice.open_ssh()
    user.click("Review it in History")
    user.sees("1 still open")

    user.click("Close it")
    user.click("Done")

    user.until(lambda: "still open" not in user.text().lower())
    assert (practice.rules, user.view.asks_before_leaving) == ([], False)


def test_leaving_reminds_of_an_opening_and_closes_it_or_stays(practice, user, monkeypatch):
    def fail(*_):
        raise BootmedicError("AWS does not answer.")

    practice.open_ssh()
    user.click("Close case")
    user.sees("• Let this computer reach port 22 of bootstrap")
    user.click("Cancel")
    user.click("Close case")
    user.click("Leave it open")
    assert (user.window.view, len(practice.rules)) == (None, 1)

    practice.reopen()
    with monkeypatch.context() as patch:
        patch.setattr(PracticeChanges, "withdraw", fail)
        user.window.run_command("quit")
        user.click("Close it now")
        user.find(QPushButton, "Undo")
    assert "AWS does not answer." in user.text()

    user.window.run_command("quit")
    user.click("Close it now")
    user.until(lambda: not user.window.isVisible())
    assert practice.rules == []


@pytest.mark.parametrize(
    ("choice", "state", "rules"),
    [("Finish it", RunState.VERIFIED, 1), ("Undo", RunState.UNDONE, 0)],
)
def test_a_fix_that_was_cut_short_is_offered_at_the_next_start(
    practice, user, hanging_cloud, choice, state, rules
):
    practice.plan_ssh_rule()
    user.click("Apply")
    user.until(hanging_cloud.is_set)
    history = user.view.session.case.fixes.history
    user.window.run_command("close-case")
    user.sees("“Let this computer reach port 22 of bootstrap” is stopped where it is")
    user.click("Close it")
    user.until(lambda: history.runs[0].unfinished)

    practice.reopen()
    user.sees("This fix did not finish")
    user.click(choice)

    user.find(QPushButton, "Done")
    assert (practice.states, len(practice.rules)) == ([state], rules)


def test_a_recording_shows_its_fixes_and_offers_no_change(practice, user, tmp_path):
    practice.open_ssh()
    practice.settle()
    case = user.view.session.case
    with closing(Draft(case, replace(usual_request(case), hosts=()))) as draft:
        draft.collect(CancelToken())
        draft.write(tmp_path / "bundle.tar.gz", (), CancelToken())

    user.start(tmp_path / "bundle.tar.gz").sees("A recording of")
    cards = user.view.overview.findings.cards
    assert {len(card.buttons.remedies) for card in cards} == {0}
    user.click("History")

    user.sees(f"TCP port 22 from {LAPTOP}/32")
    assert user.view.history.fixes.findChildren(QPushButton) == []
    assert not user.view.asks_before_leaving


def test_the_banner_asks_for_the_wizard(practice, user):
    practice.start("healthy", offline=True)

    user.click("Guide me")

    user.until(lambda: user.window.views.guided)


def test_leaving_names_an_open_export_and_stops_it(practice, user):
    practice.start("healthy", offline=True)
    user.click("Export…")
    user.click("Cancel")
    assert not user.view.asks_before_leaving
    user.click("Export…")
    export = next(each for each in user.view.findChildren(ExportDialog) if each.isVisible())

    user.window.run_command("close-case")

    user.sees("The support bundle has not been saved.")
    with user.qtbot.waitSignal(export.rejected):
        user.click("Close it")
