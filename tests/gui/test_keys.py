from pathlib import Path

import pytest
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest


@pytest.fixture
def dialog(video_window):
    return video_window.show_keys()


def rows(dialog):
    groups = [dialog.tree.topLevelItem(index) for index in range(dialog.tree.topLevelItemCount())]
    every = [group.child(index) for group in groups for index in range(group.childCount())]
    return [(each.text(0), each.text(1)) for each in every if not each.isHidden()]


def test_only_actions_with_a_key_are_listed_and_can_be_searched(dialog):
    assert all(keys for _, keys in rows(dialog))
    assert ("Next candidate", "Down") in rows(dialog)
    QTest.keyClicks(dialog.search, "OCCL")
    assert rows(dialog) == [("Occluded", "Q")]


def test_the_manual_names_every_key(video_window, dialog):
    manual = (Path(__file__).parents[2] / "docs" / "keys.md").read_text("utf-8")
    keys = {each.shortcut().toString() for each in video_window.findChildren(QAction)} - {""}
    spelled = {key.replace("Return", "Enter") for key in keys}
    nudges = {key for key in spelled if key.startswith("Ctrl+") and key.endswith(("Left", "Right", "Up", "Down"))}
    assert len(spelled) > 80 and not {key for key in spelled - nudges if f"`{key}`" not in manual}
