"""What a new window shows: the samples, a way to open something, and recent work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from poseviewer import __version__
from poseviewer.gui.opening import ask_to_open, ask_to_open_folder, open_paths
from poseviewer.gui.preferences import recent_paths
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import application_icon
from poseviewer.gui.widgets import button, column, heading, label, panel, plain_tip, row, without_mnemonics
from poseviewer.labels.project import SUFFIX
from poseviewer.workflows.sample import SAMPLES

_CARD_WIDTH = 340
_RECENT_SHOWN = 6


class StartPage(QWidget):
    def __init__(self, state: AppState, open_sample: Callable[[str], None]) -> None:
        super().__init__()
        self.state = state
        self.setObjectName("startPage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.sample_buttons = {
            name: button(title, partial(open_sample, name), icon_name, "row")
            for (name, title), icon_name in zip(SAMPLES.items(), ("run", "account-multiple-outline"), strict=True)
        }
        begin = column(
            heading("Start"),
            button("Open a video or project…", partial(ask_to_open, self, state), "folder-open-outline", "primary"),
            button("Open a folder of images…", partial(ask_to_open_folder, self, state), "image-multiple-outline"),
            label("Or drop a file anywhere in this window.", "muted"),
            heading("Try a sample"),
            *self.sample_buttons.values(),
            None,
            margin=20,
            spacing=9,
        )
        self._recent = column(spacing=0)
        cards = [panel(begin, "card"), panel(column(heading("Recent"), self._recent, None, margin=20), "card")]
        for card in cards:
            card.setFixedWidth(_CARD_WIDTH)
        title = column(
            label("poseviewer", "title"), label("Label and understand human pose in video.", "muted"), spacing=0
        )
        body = column(
            row(_logo(application_icon()), title, None, spacing=14),
            row(*cards, spacing=16),
            label(f"Version {__version__}  ·  Every edit is saved as you make it  ·  F1 lists the keys", "muted"),
            spacing=22,
        )
        self.setLayout(column(None, row(None, body, None), None))

    def showEvent(self, event: QShowEvent) -> None:
        while item := self._recent.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        paths = recent_paths()[:_RECENT_SHOWN]
        for path in paths:
            self._recent.addWidget(self._recent_button(path))
        if not paths:
            self._recent.addWidget(label("Videos and projects that you open appear here.", "muted", wrap=True))

    def _recent_button(self, path: Path) -> QWidget:
        text = self.fontMetrics().elidedText(
            str(Path(path.parent.name, path.name)), Qt.TextElideMode.ElideLeft, _CARD_WIDTH - 90
        )
        icon_name = "file-document-outline" if path.suffix == SUFFIX else "filmstrip"
        opener = partial(open_paths, self.state, [path])
        return button(without_mnemonics(text), opener, icon_name, "row", plain_tip(str(path)))


def _logo(icon: QIcon) -> QLabel:
    logo = QLabel()
    logo.setPixmap(icon.pixmap(QSize(60, 60), logo.devicePixelRatioF()))
    return logo
