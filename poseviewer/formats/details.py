"""What JSON formats have no field for. It goes under a key of our own, which other programs pass over."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.errors import InputError

KEY = "poseviewer"

_WORDS = {"visibility": [v.name.lower() for v in Visibility], "origin": [o.name.lower() for o in Origin]}
_NUMBERS = {"time": 6, "confidence": 4, "xyz": 2}


def json_numbers(values: np.ndarray, places: int) -> list[Any]:
    """JSON has no NaN, so it becomes null."""
    rounded = values.round(places)
    missing = np.isnan(rounded)
    return (np.where(missing, np.array(None), rounded) if missing.any() else rounded).tolist()


def known_columns(poses: Poses) -> list[str]:
    return [name for name in _NUMBERS if np.isfinite(getattr(poses, name)).any()]


def write_details(poses: Poses, numbers: Sequence[str]) -> list[dict[str, Any]]:
    """One for each pose, with the file's `known_columns`. A word that holds for all its points is written once."""
    columns = {name: json_numbers(getattr(poses, name), _NUMBERS[name]) for name in numbers}
    for name, words in _WORDS.items():
        rows = getattr(poses, name).tolist()
        columns[name] = [words[row[0]] if len({*row}) == 1 else [words[code] for code in row] for row in rows]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def read_details(records: Sequence[Mapping[str, Any]], xy: np.ndarray, **columns: Any) -> dict[str, Any]:
    """The `columns` for `checked_poses`, with the details in their place if every record has them."""
    if not records or not all(KEY in record for record in records):
        return columns
    details = [record[KEY] for record in records]
    found = {name: np.array([d[name] for d in details], float) for name in _NUMBERS if all(name in d for d in details)}
    for name in _WORDS:
        code = cache(partial(_code, name))
        found[name] = np.empty(xy.shape[:2], np.uint8)
        found[name][:] = np.array([code(d[name]) if isinstance(d[name], str) else 0 for d in details])[:, None]
        for row, own in enumerate(details):
            if not isinstance(own[name], str):
                found[name][row] = list(map(code, own[name]))
    # A point that another program has added since.
    added = np.isfinite(xy[..., 0]) & (found["origin"] == Origin.NONE)
    found["origin"] = np.where(added, columns["origin"], found["origin"])
    return found


def _code(name: str, typed: str) -> int:
    if (word := typed.strip().lower()) not in _WORDS[name]:
        raise InputError(f"a point's {name} is {typed!r}, and must be one of {', '.join(_WORDS[name])}")
    return _WORDS[name].index(word)
