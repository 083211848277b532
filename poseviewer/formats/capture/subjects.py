"""Which of a file's labels belong to which person, and what each label marks."""

import re
from collections.abc import Mapping

import numpy as np

# role -> the columns that carry it, those with the most telling name first
Roles = dict[str, list[int]]

_FEWEST_ROLES = 5
_LONGEST_LABEL = 120
# Added by Vicon to a split trajectory, by Theia3D and by OpenCap.
_NOISE = re.compile(r"(-\d|_4x4|_study)$")


def spellings(central: Mapping[str, str], sided: Mapping[str, str]) -> dict[str, tuple[str, int]]:
    """Every spelling's role and rank. A sided name takes its side before or after it, or in place of a `*`."""
    known = {name: (role, rank) for role, names in central.items() for rank, name in enumerate(names.split())}
    for role, names in sided.items():
        for rank, name in enumerate(names.split()):
            for side in ("left", "right"):
                for pattern in [name] if "*" in name else [f"*{name}", f"{name}*"]:
                    for mark in (side, side[0]):
                        known.setdefault(pattern.replace("*", mark), (f"{side}_{role}", rank))
    return known


def label_key(label: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _NOISE.sub("", label.lower()))


def find_subjects(labels: list[str], known: Mapping[str, tuple[str, int]]) -> dict[str, Roles]:
    """The roles under each prefix, such as "Anna:", "Skeleton1_" or none, that has enough of them to be a person."""
    readings: dict[str, list[tuple[int, int, str]]] = {}
    for column, key in enumerate(label_key(label[:_LONGEST_LABEL]) for label in labels):
        for cut in range(len(key)):
            if key[cut:] in known:
                role, rank = known[key[cut:]]
                readings.setdefault(key[:cut], []).append((rank, column, role))
    subjects: dict[str, Roles] = {}
    taken: set[int] = set()
    for prefix in sorted(readings, key=lambda prefix: (-len(readings[prefix]), len(prefix))):
        roles: Roles = {}
        for _, column, role in sorted(readings[prefix]):
            if column not in taken:
                roles.setdefault(role, []).append(column)
        if len(roles) >= _FEWEST_ROLES and {"left", "right"} <= {role.split("_")[0] for role in roles}:
            subjects[prefix] = roles
            taken.update(column for columns in roles.values() for column in columns)
    return dict(sorted(subjects.items(), key=lambda item: min(map(min, item[1].values()))))


def typical(values: np.ndarray) -> float:
    """The median of the values that are there, or NaN."""
    present = values[np.isfinite(values)]
    return float(np.median(present)) if len(present) else np.nan


def distance(a: np.ndarray, b: np.ndarray) -> float:
    """The typical distance between two paths (frames, 3)."""
    step = len(a) // 2000 + 1
    return typical(np.linalg.norm(a[::step] - b[::step], axis=-1))
