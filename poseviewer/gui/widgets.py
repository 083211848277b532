"""Small builders that keep controls alike across the window."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from poseviewer.gui.theme import icon

T = TypeVar("T")
Layout = TypeVar("Layout", bound=QBoxLayout)
# In a row or column, None is a stretch.
Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Always plain text. Roles: title, subtitle, strong, heading, muted, warning."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def heading(text: str) -> QLabel:
    return label(text.upper(), "heading")


def plain_tip(text: str) -> str:
    """Tooltips guess whether they hold markup, so users' text goes through here."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def without_mnemonics(text: str) -> str:
    """Users' text for a button or menu, where & would underline the next letter."""
    return text.replace("&", "&&")


def action(
    owner: QWidget,
    text: str,
    callback: Callable[..., object],
    keys: str | Sequence[str] = (),
    icon_name: str = "",
    checked: bool | None = None,
) -> QAction:
    """An action whose keys work while `owner` is visible, and are listed by F1.

    With `checked` it is a toggle, and `callback` gets the new state.
    """
    result = QAction(text, owner)
    result.setShortcuts([QKeySequence(key) for key in ([keys] if isinstance(keys, str) else keys) if key])
    key = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    result.setToolTip(f"{result.iconText()} ({key})" if key else result.iconText())
    if icon_name:
        result.setIcon(icon(icon_name))
    if checked is None:
        result.triggered.connect(lambda: callback())
    else:
        result.setCheckable(True)
        result.setChecked(checked)
        result.toggled.connect(callback)
    owner.addAction(result)
    return result


def tool_button(source: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(source)
    widget.setIconSize(QSize(18, 18))
    # Focus would take Space and the arrow keys away from the video.
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def button(
    text: str, callback: Callable[[], object], icon_name: str = "", role: str = "", tip: str = ""
) -> QPushButton:
    """Roles: primary, row."""
    widget = QPushButton(text)
    if icon_name:
        widget.setIcon(icon(icon_name, "#ffffff" if role == "primary" else None))
    widget.setProperty("role", role)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: callback())
    return widget


def choice(options: Mapping[str, T], chosen: Callable[[T], object], tip: str = "") -> QComboBox:
    """A list of texts and their values. `chosen` is called only when the user picks one."""
    widget = QComboBox()
    for text, value in options.items():
        widget.addItem(text, value)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    widget.activated.connect(lambda index: chosen(widget.itemData(index)))
    return widget


def fill_choice(box: QComboBox, options: Mapping[str, object], current: object) -> None:
    """The list is left alone while it is the same, since it may be open."""
    if [box.itemText(index) for index in range(box.count())] != list(options):
        box.clear()
        for text, value in options.items():
            box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(current), 0))


def plain_list() -> QListWidget:
    """It never takes the keys away from the video."""
    widget = QListWidget()
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    widget.setMinimumHeight(60)
    return widget


def _filled(layout: Layout, items: Sequence[Item], margin: int, spacing: int, growing: Sequence[QWidget]) -> Layout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, stretch=int(item in growing))
    return layout


def row(*items: Item, margin: int = 0, spacing: int = 6, growing: Sequence[QWidget] = ()) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing, growing)


def column(*items: Item, margin: int = 0, spacing: int = 6, growing: Sequence[QWidget] = ()) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing, growing)


def form(*rows: tuple[str, QWidget | QLayout], spacing: int = 6) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=8, verticalSpacing=spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows:
        layout.addRow(title, field)
    return layout


def panel(layout: QLayout, name: str = "") -> QWidget:
    """A widget around a layout. `name` picks a look from the style sheet."""
    widget = QWidget()
    widget.setLayout(layout)
    widget.setObjectName(name)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground, bool(name))
    return widget
