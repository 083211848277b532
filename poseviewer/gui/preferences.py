"""What the window remembers between runs."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

_RECENT_COUNT = 8


def preferences() -> QSettings:
    path = platformdirs.user_config_path("poseviewer", appauthor=False) / "window.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)


def recent_paths() -> list[Path]:
    """Newest first."""
    return [Path(path) for path in str(preferences().value("recent", "")).split("\n") if path]


def remember_path(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *recent_paths()]))[:_RECENT_COUNT]
    preferences().setValue("recent", "\n".join(map(str, paths)))
