"""A dialog in which the user says which of a file's points stand for each landmark."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QScrollArea, QWidget

from poseviewer.gui.dialogs import dialog_footer
from poseviewer.gui.widgets import choice, column, label, panel


class PairingDialog(QDialog):
    """With `two`, a landmark can be the middle of two points."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        explanation: str,
        landmarks: Sequence[str],
        offered: Sequence[str],
        chosen: Mapping[str, Sequence[str]],
        two: bool = False,
        blanks: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.boxes: dict[str, list[QComboBox]] = {}
        grid = QGridLayout()
        grid.setSpacing(4)
        for line, landmark in enumerate(landmarks):
            grid.addWidget(label(landmark), line, 0)
            texts = [(blanks or {}).get(landmark, "By its name"), "Alone"][: 1 + two]
            self.boxes[landmark] = [choice({text: None}, lambda _: None) for text in texts]
            for place, box in enumerate(self.boxes[landmark]):
                for name in offered:
                    box.addItem(name, name)
                earlier = chosen.get(landmark, ())[place : place + 1]
                box.setCurrentIndex(max(box.findData(earlier[0]), 0) if earlier else 0)
                grid.addWidget(box, line, 1 + place)
                grid.setColumnStretch(1 + place, 1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(panel(column(grid, None, margin=4)))
        footer = dialog_footer(self, "Use these", self.accept)[1]
        self.setLayout(column(label(explanation, "muted", wrap=True), scroll, footer, margin=16, spacing=10))
        self.resize(520, 620)

    def pairs(self) -> dict[str, list[str]]:
        found = {name: [b.currentData() for b in boxes if b.currentIndex()] for name, boxes in self.boxes.items()}
        return {name: names for name, names in found.items() if names}
