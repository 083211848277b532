"""Choose a preset skeleton, or define one."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from poseviewer.body.mapping import maps_onto_body, recipes
from poseviewer.body.skeleton import PRESETS, Skeleton
from poseviewer.gui.dialogs import Dialog
from poseviewer.gui.label.diagram import Diagram
from poseviewer.gui.project.editing import long_edit
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, choice, label, row
from poseviewer.labels.edits import set_skeleton
from poseviewer.support.errors import InputError

NAME, JOINED, TWIN = range(3)
# The landmark whose labels a row takes over.
_SOURCE = Qt.ItemDataRole.UserRole
# A row's name before the edit in progress, so that rows which mention it can follow.
_LAST_NAME = Qt.ItemDataRole.UserRole + 1


class SkeletonDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent, state, "Skeleton")
        self._old = state.skeleton
        self._loaded = self._old
        self.name = QLineEdit(placeholderText="Name")
        starts = {"Start from…": None} | {preset.name: preset for preset in PRESETS}
        self.presets = choice(starts | {"Nothing": Skeleton("My skeleton", ("point_1",))}, self.load)
        self.presets.setMinimumContentsLength(12)
        self.table = QTableWidget(0, 3)
        self.table.setHorizontalHeaderLabels(["Landmark", "Joined to (a, b, …)", "Its right twin"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(24)
        self.diagram = Diagram()
        self.diagram.setFixedWidth(170)
        self.verdict = label(wrap=True)
        self.confirm, footer = self.footer("Apply", self._apply)
        tools = row(button("Add a landmark", self.add_landmark, "plus"), button("Remove", self._remove, "minus"), None)
        self.fill(row(self.name, self.presets), row(self.table, self.diagram), tools, self.verdict, footer)
        self.resize(680, 560)
        self.table.itemChanged.connect(self._on_item)
        self.diagram.chosen.connect(lambda landmark: self.table.setCurrentCell(landmark, NAME))
        self.load(self._old)

    def load(self, skeleton: Skeleton | None) -> None:
        """Landmarks that mean the same as one of the project's, such as a wrist and a hand, take over its labels."""
        if skeleton is None:
            return
        self._loaded, names = skeleton, skeleton.landmarks
        self.name.setText(skeleton.name)
        self.table.setRowCount(0)
        twins = dict(skeleton.pairs)
        for index, ways in enumerate(recipes(self._old, skeleton)):
            source = next((self._old.landmarks[next(iter(way))] for way in ways if len(way) == 1), None)
            joined = ", ".join(names[a] for a, b in skeleton.limbs if b == index)
            texts = names[index], joined, names[twins[index]] if index in twins else ""
            self._append(texts, names[index] if names[index] in self._old.landmarks else source)
        self._judge()

    def add_landmark(self) -> None:
        count = self.table.rowCount()
        self._append((f"point_{count + 1}", "", ""), None)
        self._judge()
        self.table.setCurrentCell(count, NAME)
        self.table.edit(self.table.currentIndex())

    def _append(self, texts: tuple[str, str, str], source: str | None) -> None:
        with QSignalBlocker(self.table):
            index = self.table.rowCount()
            self.table.insertRow(index)
            for place, text in enumerate(texts):
                self.table.setItem(index, place, QTableWidgetItem(text))
            self._item(index, NAME).setData(_SOURCE, source)
            self._item(index, NAME).setData(_LAST_NAME, texts[NAME])

    def _item(self, index: int, place: int) -> QTableWidgetItem:
        item = self.table.item(index, place)
        assert item
        return item

    def _names(self, index: int, place: int) -> list[str]:
        return [name.strip() for name in self._item(index, place).text().split(",") if name.strip()]

    def _replace_mentions(self, old: str, new: str) -> None:
        with QSignalBlocker(self.table):
            for index in range(self.table.rowCount()):
                for place in (JOINED, TWIN):
                    names = (new if name == old else name for name in self._names(index, place))
                    self._item(index, place).setText(", ".join(filter(None, names)))

    def _on_item(self, item: QTableWidgetItem) -> None:
        if item.column() == NAME and (name := item.text().strip()):
            self._replace_mentions(item.data(_LAST_NAME), name)
            with QSignalBlocker(self.table):
                item.setData(_LAST_NAME, name)
        self._judge()

    def _remove(self) -> None:
        for index in sorted({item.row() for item in self.table.selectedItems()}, reverse=True):
            self._replace_mentions(self._item(index, NAME).data(_LAST_NAME), "")
            self.table.removeRow(index)
        self._judge()

    def _read(self) -> tuple[Skeleton, dict[str, str]]:
        """The skeleton, and the new name of each old landmark that it keeps."""
        rows = range(self.table.rowCount())
        names = [self._item(index, NAME).text().strip() for index in rows]
        if not all(names) or any("," in name for name in names):
            raise InputError("each landmark needs a name, without a comma")
        limbs = [(other, names[index]) for index in rows for other in self._names(index, JOINED)]
        pairs = [(names[index], other) for index in rows for other in self._names(index, TWIN)]
        paired = {name for pair in pairs for name in pair}
        pairs += [
            (names[a], names[b]) for a, b in Skeleton.from_names("", names).pairs if not {names[a], names[b]} & paired
        ]
        skeleton = Skeleton.from_names(self.name.text().strip() or "My skeleton", names, limbs, pairs)
        loaded = self._loaded
        if (skeleton.landmarks, {*skeleton.limbs}, {*skeleton.pairs}) == (
            loaded.landmarks,
            {*loaded.limbs},
            {*loaded.pairs},
        ):
            skeleton = Skeleton(skeleton.name, loaded.landmarks, loaded.limbs, loaded.pairs)  # in their proper order
        renamed = {name: name for name in names if name in self._old.landmarks}
        for index in rows:
            if (source := self._item(index, NAME).data(_SOURCE)) and source not in renamed:
                renamed = {old: new for old, new in renamed.items() if new != names[index]} | {source: names[index]}
        return skeleton, renamed

    def _judge(self) -> None:
        try:
            skeleton, renamed = self._read()
        except InputError as error:
            self.verdict.setText(f"Not yet: {error}.")
            self.confirm.setEnabled(False)
            return
        self.confirm.setEnabled(True)
        self.diagram.show_pose(skeleton)
        text = "It maps onto the body, so 3D works." if maps_onto_body(skeleton) else "It works in 2D only."
        if lost := [name for name in self._old.landmarks if name not in renamed]:
            text += f" Any labels of {', '.join(lost)} will be removed; Undo brings them back."
        self.verdict.setText(text)

    def _apply(self) -> None:
        skeleton, renamed = self._read()
        owner = self.parentWidget()
        if (project := self.state.project) and owner:
            long_edit(owner, self.state, "Change the skeleton", lambda _: set_skeleton(project, skeleton, renamed))
        self.accept()
