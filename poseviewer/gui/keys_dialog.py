"""The list of keys, read from the actions themselves so that it cannot go out of date."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from poseviewer.gui.widgets import column


def keys_of(actions: Sequence[QAction]) -> list[tuple[str, str]]:
    """(what it does, its keys) for each action that has a key."""
    native = QKeySequence.SequenceFormat.NativeText
    return [
        (each.iconText().rstrip("…"), ", ".join(key.toString(native) for key in each.shortcuts()))
        for each in dict.fromkeys(actions)
        if each.shortcuts()
    ]


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, groups: Mapping[str, Sequence[QAction]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.tree = QTreeWidget(columnCount=2, headerHidden=True, rootIsDecorated=False)
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        for title, actions in groups.items():
            if rows := keys_of(actions):
                group = QTreeWidgetItem(self.tree, [title])
                font = group.font(0)
                font.setBold(True)
                group.setFont(0, font)
                group.addChildren([QTreeWidgetItem(list(texts)) for texts in rows])
        self.tree.expandAll()
        self.setLayout(column(self.tree, margin=10))
        self.resize(560, 620)
