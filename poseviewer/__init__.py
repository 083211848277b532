"""Label and understand human pose in video."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `poseviewer --help` does not wait for NumPy.
_HOMES = {
    "InputError": "support.errors",
    "Progress": "support.progress",
    "open_video": "media.opening",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
