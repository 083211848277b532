"""How the landmarks of one skeleton give those of another, above all the 15 of the body."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from poseviewer.body.naming import plain_name
from poseviewer.body.skeleton import BODY, Joint, Skeleton

# The weight of each source landmark, by index.
Recipe = dict[int, float]

_SHOULDERS = {"left_shoulder": 0.5, "right_shoulder": 0.5}
_HEAD_TOPS = ("headtop", "tophead", "topofhead")
_LIMB_NAMES = {"hand": ("wrist", "hand"), "foot": ("ankle", "foot")}

# Best first. The upper spine is the base of the neck. Data sets disagree about the pelvis, but hardly about the hips.
_TRUNK: dict[str, list[dict[str, float]]] = {
    "head": [
        {"left_ear": 0.5, "right_ear": 0.5},
        {"head": 1},
        *({top: 0.5, base: 0.5} for top in _HEAD_TOPS for base in ("headbottom", "upperneck", "neck")),
        {"face": 1},
        {"nose": 0.5, "left_ear": 0.5},
        {"nose": 0.5, "right_ear": 0.5},
        {"nose": 1},
    ],
    "upper_spine": [{"upperspine": 1}, {"neck": 1}, {"thorax": 1}, _SHOULDERS],
    "lower_spine": [{"lowerspine": 1}, {"left_hip": 0.5, "right_hip": 0.5}, {"midhip": 1}, {"pelvis": 1}, {"hip": 1}],
}


def recipes(source: Skeleton, target: Skeleton = BODY, chosen: Mapping[str, str] | None = None) -> list[list[Recipe]]:
    """For each landmark of `target`, the ways to make it from `source`, best first.

    `chosen` names the source landmark for some of the target's, where the names alone do not tell.
    """
    return _recipes(source, target, tuple((chosen or {}).items()))


@lru_cache(maxsize=64)
def _recipes(source: Skeleton, target: Skeleton, pairs: tuple[tuple[str, str], ...]) -> list[list[Recipe]]:
    chosen = dict(pairs)
    index = {plain_name(name): i for i, name in reversed(list(enumerate(source.landmarks)))}
    # Beside a nose and a neck, as in Halpe, and among CrowdPose's 14 landmarks, "head" is the top of the head.
    if {"head", "neck"} <= index.keys() and ("nose" in index or len(source) == 14):
        index["headtop"] = index.pop("head")
    own_names = {plain_name(name) for name in target.landmarks}
    found = []
    for landmark in target.landmarks:
        if landmark in chosen:
            found.append([{source.index(chosen[landmark]): 1.0}])
        elif landmark in source.landmarks and (target.landmarks != BODY.landmarks or _has_body_names(source)):
            found.append([{source.index(landmark): 1.0}, *_possible(_ways(landmark, target, own_names), index)])
        else:
            found.append(_possible(_ways(landmark, target, own_names), index))
    return found


def _has_body_names(skeleton: Skeleton) -> bool:
    return set(skeleton.landmarks) <= set(BODY.landmarks)


def _ways(landmark: str, target: Skeleton, own_names: set[str]) -> list[dict[str, float]]:
    name = plain_name(landmark)
    side, _, part = name.partition("_")
    if target.landmarks == BODY.landmarks:
        return _TRUNK.get(landmark) or [{f"{side}_{other}": 1} for other in _LIMB_NAMES.get(part, (part,))]
    twins = (f"{side}_{other}" for names in _LIMB_NAMES.values() if part in names for other in names)
    return [{name: 1.0}, *({twin: 1.0} for twin in twins if twin not in own_names)]


def _possible(ways: list[dict[str, float]], index: dict[str, int]) -> list[Recipe]:
    return [{index[name]: weight for name, weight in way.items()} for way in ways if way.keys() <= index.keys()]


def missing_landmarks(source: Skeleton, target: Skeleton = BODY) -> list[str]:
    """The landmarks of `target` that `source` cannot give."""
    return [name for name, ways in zip(target.landmarks, recipes(source, target), strict=True) if not ways]


def maps_onto_body(skeleton: Skeleton) -> bool:
    """Whether the skeleton has a trunk, without which there is no 3D pose."""
    ways = recipes(skeleton)
    return bool(ways[Joint.UPPER_SPINE] and ways[Joint.LOWER_SPINE])


def choose_recipes(ways: list[Recipe], present: np.ndarray) -> np.ndarray:
    """For each pose, the first of the `ways` whose landmarks are all `present` (..., L), or -1."""
    choice = np.full(present.shape[:-1], -1)
    for number, way in reversed(list(enumerate(ways))):
        choice[present[..., list(way)].all(-1)] = number
    return choice


def map_points(points: np.ndarray, source: Skeleton, target: Skeleton = BODY) -> np.ndarray:
    """Points (..., L, 2 or 3) of `source` as those of `target`; NaN where they cannot be made."""
    present = np.isfinite(points).all(-1)
    mapped = np.full((*points.shape[:-2], len(target), points.shape[-1]), np.nan)
    for landmark, ways in enumerate(recipes(source, target)):
        for way in reversed(ways):
            made = sum(weight * points[..., i, :] for i, weight in way.items())
            np.copyto(mapped[..., landmark, :], made, where=present[..., list(way)].all(-1)[..., None])
    return mapped
