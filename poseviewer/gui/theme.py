"""The dark and light looks, and icons that follow them."""

from dataclasses import asdict
from string import Template

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from poseviewer.drawing.palette import DARK, Palette, translucent
from poseviewer.support.bundled import RESOURCES

_current = DARK
# Icons keep these objects and read them when they paint, so changing them recolours every icon.
_ICON_COLOUR, _DISABLED_ICON_COLOUR = QColor(DARK.text), translucent(DARK.muted, 0.5)


def palette() -> Palette:
    """The colours in use. Read them when painting, not once: the theme can change."""
    return _current


def icon(name: str, colour: str | None = None) -> QIcon:
    """An icon of the Material Design set, such as "play"."""
    return qtawesome.icon(f"mdi6.{name}", color=colour or _ICON_COLOUR, color_disabled=_DISABLED_ICON_COLOUR)


def application_icon() -> QIcon:
    return QIcon(str(RESOURCES / "theme" / "icon.svg"))


def apply_theme(application: QApplication, colours: Palette) -> None:
    global _current
    _current = colours
    _ICON_COLOUR.setRgba(QColor(colours.text).rgba())
    if not application.styleSheet():
        application.setStyle("Fusion")
    # Qt swaps one style sheet for another far more slowly than it drops the one and takes the other.
    application.setStyleSheet("")
    role = QPalette.ColorRole
    roles = {
        colours.panel: (role.Window, role.AlternateBase),
        colours.raised: (role.Base, role.Button, role.ToolTipBase),
        colours.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        colours.muted: (role.PlaceholderText,),
        colours.accent: (role.Highlight, role.Link, role.Accent),
    }
    qt_palette = QPalette(QColor(colours.raised), QColor(colours.panel))
    qt_palette.setColor(role.HighlightedText, QColor(colours.on_accent))
    for colour, painted in roles.items():
        for each in painted:
            qt_palette.setColor(each, QColor(colour))
    for each in roles[colours.text]:
        qt_palette.setColor(QPalette.ColorGroup.Disabled, each, translucent(colours.muted, 0.7))
    application.setPalette(qt_palette)
    sheet = Template((RESOURCES / "theme" / "style.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(colours), folder=(RESOURCES / "theme").as_posix()))
