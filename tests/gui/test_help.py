import pytest
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QDesktopServices

from bootmedic.core.errors import BootmedicError
from bootmedic.core.practice.scenarios import scenario_named
from bootmedic.gui.help import library
from bootmedic.gui.help.window import HelpWindow


def manual(user, command="help"):
    user.window.run_command(command)
    user.until(lambda: user.window.findChild(HelpWindow))
    return user.window.findChild(HelpWindow)


def first_heading_in_view(window):
    block = window.text.cursorForPosition(QPoint(30, 20)).block()
    return block.text() if block.blockFormat().headingLevel() else None


@pytest.mark.parametrize(
    ("page", "heading"),
    [
        ("overview", "Understanding a diagnosis"),
        ("hosts", "Reaching hosts"),
        ("logs", "Read logs"),
        ("terminals", "Open a terminal"),
        ("keys", "Keys"),
        ("history", "Fixing a fault"),
    ],
)
def test_help_opens_at_the_part_about_what_is_shown(practice, user, page, heading):
    practice.start("healthy", offline=True)
    user.window.run_command(f"page-{page}")

    window = manual(user)

    assert first_heading_in_view(window) == heading
    assert window.text.toPlainText().startswith(window.contents.currentItem().text())


def test_help_in_the_wizard_explains_the_wizard(user):
    user.start().window.open_guided(scenario_named("healthy"))
    user.until(lambda: user.window.views)

    assert first_heading_in_view(manual(user)) == "Follow the wizard"


def test_links_lead_to_headings_and_back_retraces_them(user):
    window = manual(user.start())
    window.text.anchorClicked.emit(QUrl("limits.md#bundles"))
    far_down = window.text.verticalScrollBar().value()
    window.text.anchorClicked.emit(QUrl("#what-was-tested"))
    assert (window.page, first_heading_in_view(window)) == ("limits", "What was tested")
    window.text.anchorClicked.emit(QUrl("security.md#host-keys"))
    assert (window.page, first_heading_in_view(window)) == ("security", "Host keys")

    user.click("Back")
    assert (window.page, first_heading_in_view(window)) == ("limits", "What was tested")
    user.click("Back")
    assert window.text.verticalScrollBar().value() == far_down
    user.click("Back")
    assert first_heading_in_view(window) == "Getting started"


def test_only_web_links_leave_the_manual(user, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    window = manual(user.start())

    for link in ("file:///bin/sh", "https://docs.example.com/"):
        window.text.anchorClicked.emit(QUrl(link))

    assert opened == [QUrl("https://docs.example.com/")]
    assert window.page == "getting-started"


def test_a_search_narrows_the_contents_and_marks_the_words(user):
    window = manual(user.start())

    user.fill("Search the manual", "asciicast")

    shown = [n for n in range(window.contents.count()) if not window.contents.isRowHidden(n)]
    assert 0 < len(shown) < 5
    assert window.text.textCursor().selectedText() == "asciicast"


def test_the_shortcuts_come_from_the_menus(user):
    text = manual(user.start(), "shortcuts").text.toPlainText()

    assert user.window.menus.actions["palette"].shortcut().toString() in text


def test_a_missing_manual_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "folder", lambda: tmp_path)

    with pytest.raises(BootmedicError, match="Install bootmedic again"):
        library.read_pages()
