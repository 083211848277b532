"""The list of keys, read from the actions themselves so that it cannot go out of date."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from poseviewer.gui.widgets import column


def keys_of(actions: Sequence[QAction]) -> list[tuple[str, str]]:
    """(what it does, its keys) for each action that has a key."""
    native = QKeySequence.SequenceFormat.NativeText
    return [
        (each.iconText().rstrip("…"), "  or  ".join(key.toString(native) for key in each.shortcuts()))
        for each in dict.fromkeys(actions)
        if each.shortcuts()
    ]


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, groups: Mapping[str, Sequence[QAction]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self._groups: list[tuple[QTreeWidgetItem, list[QTreeWidgetItem]]] = []
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        for title, actions in groups.items():
            if rows := keys_of(actions):
                group = QTreeWidgetItem(self.tree, [title])
                font = group.font(0)
                font.setBold(True)
                group.setFont(0, font)
                self._groups.append((group, [QTreeWidgetItem(group, list(texts)) for texts in rows]))
        self.tree.expandAll()
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.textChanged.connect(self._narrow)
        self.setLayout(column(self.search, self.tree, margin=10))
        self.resize(620, 620)

    def _narrow(self, wanted: str) -> None:
        for group, rows in self._groups:
            for each in rows:
                each.setHidden(wanted.casefold() not in f"{group.text(0)} {each.text(0)} {each.text(1)}".casefold())
            group.setHidden(all(each.isHidden() for each in rows))
