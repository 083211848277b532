"""The colours of the window and of exported pictures."""

from dataclasses import dataclass

from PySide6.QtGui import QColor

from poseviewer.body.skeleton import Side
from poseviewer.labels.poses import Origin

# Blue against orange stays distinct under every common colour blindness (Okabe and Ito's set).
SIDE_COLOURS = {Side.LEFT: "#56b4e9", Side.RIGHT: "#f0a020", Side.MIDDLE: "#d9dde4"}
ORIGIN_COLOURS = {
    Origin.MANUAL: "#21b88a",
    Origin.ACCEPTED: "#7fd0b5",
    Origin.COPIED: "#b9ae5a",
    Origin.TRACKED: "#5b9bd5",
    Origin.ESTIMATED: "#a58be0",
}
DOUBTFUL_COLOUR = "#e8643c"
TRUTH_COLOUR = "#21b88a"
_SERIES_COLOURS = ("#a58be0", "#21b88a", "#e078a8", "#d9c83c", "#3f8fd8", "#e8643c", "#45c4cf", "#9aa45a")


@dataclass(frozen=True)
class Palette:
    name: str
    backdrop: str  # behind the video, the 3D scene and plots
    panel: str
    raised: str  # buttons and fields
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    warning: str


DARK = Palette(
    name="dark",
    backdrop="#121418",
    panel="#1b1e24",
    raised="#272b33",
    hover="#323741",
    border="#30353e",
    text="#e3e6ec",
    muted="#969eac",
    accent="#4a7fe8",
    on_accent="#ffffff",
    warning="#f2b356",
)
LIGHT = Palette(
    name="light",
    backdrop="#e6e9ee",
    panel="#f6f7f9",
    raised="#ffffff",
    hover="#e3e8f0",
    border="#d0d5dd",
    text="#1d222b",
    muted="#5f6877",
    accent="#2f66d8",
    on_accent="#ffffff",
    warning="#9a5b00",
)
PALETTES = {palette.name: palette for palette in (DARK, LIGHT)}


def series_colour(index: int) -> str:
    """The colour of a person, or of one curve among several."""
    return _SERIES_COLOURS[index % len(_SERIES_COLOURS)]


def translucent(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(min(max(opacity, 0.0), 1.0))
    return result
