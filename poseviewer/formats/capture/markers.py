"""Joint centres from markers on the skin, in millimetres.

Each joint has several rules, best first. One rule serves a whole recording, since a change of rule would be a jump.
Distances are those of an adult, and shrink or grow with the person's pelvis and legs.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from poseviewer.body.kinematics import dot, unit
from poseviewer.formats.capture.segments import Segment, fill_rigid, joint_between
from poseviewer.formats.capture.subjects import Roles, distance, typical

_OUTWARDS = {"left": -1.0, "right": 1.0}
_RIGID_GROUPS = (
    ("left_asis", "right_asis", "left_psis", "right_psis"),
    ("left_head_front", "right_head_front", "left_head_rear", "right_head_rear"),
)
# From a marker's centre to the joint's, across the joint.
_KNEE_MM, _ANKLE_MM, _ELBOW_MM = 60.0, 42.0, 42.0
_CLUSTER_MM = 60.0
_ADULT_LEG_MM = 840.0
# A rule is passed over if it covers less than this share of the frames that the best covers.
_ENOUGH_FRAMES = 0.8

Rule = Callable[[], np.ndarray]


def marker_landmarks(points: np.ndarray, roles: Roles) -> dict[str, np.ndarray]:
    """Markers (frames, markers, 3) to paths (frames, 3) by landmark; NaN where no rule applies."""
    body = _Body(points, roles)
    found = {"upper_spine": body.neck, "head": body.head()}
    for side in _OUTWARDS:
        hip, shoulder = body.hips[side], body.shoulders[side]
        knee, ankle = body.leg(side)
        elbow, wrist = body.arm(side)
        limbs = {"hip": hip, "knee": knee, "foot": ankle, "shoulder": shoulder, "elbow": elbow, "hand": wrist}
        found |= {f"{side}_{part}": path for part, path in limbs.items()}
    return found


def _coverage(path: np.ndarray) -> float:
    return float(np.isfinite(path[:, 0]).mean())


def _best(*rules: Rule) -> np.ndarray:
    paths = []
    for rule in rules:
        paths.append(rule())
        if _coverage(paths[-1]) >= 0.99:
            break
    enough = _ENOUGH_FRAMES * max(map(_coverage, paths))
    return next(path for path in paths if _coverage(path) >= enough)


def _across(vector: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The direction of the part of `vector` that is square to `axis`."""
    axis = unit(axis)
    return unit(vector - dot(vector, axis)[:, None] * axis)


def _sum_of_known(directions: Iterable[np.ndarray]) -> np.ndarray:
    total = np.nansum(list(directions), axis=0)
    return np.where(total.any(-1, keepdims=True), total, np.nan)


class _Body:
    def __init__(self, points: np.ndarray, roles: Roles) -> None:
        self._points, self._roles = points, roles
        self._nothing = np.full((len(points), 3), np.nan)
        self._paths = {role: self._merged(columns) for role, columns in roles.items() if "cluster" not in role}
        self._split_twins()
        for group in _RIGID_GROUPS:
            filled = fill_rigid(np.stack([self[role] for role in group], 1))
            self._paths |= {role: filled[:, i] for i, role in enumerate(group)}
        self._segments: dict[str, Segment | None] = {}

    def __getitem__(self, role: str) -> np.ndarray:
        return self._paths.get(role, self._nothing)

    def _merged(self, columns: list[int]) -> np.ndarray:
        """Labels that are seldom seen together are pieces of one marker's path."""
        path = self._points[:, columns[0]]
        for other in (self._points[:, column] for column in columns[1:]):
            if _coverage(path + other) <= 0.1 * _coverage(other) or distance(path, other) < 15:
                path = np.where(np.isnan(path), other, path)
        return path

    def _split_twins(self) -> None:
        """Cut to four letters, the markers on the two sides of a joint have one label."""
        twins = [(f"{joint}_lateral", f"{joint}_medial") for joint in ("knee", "ankle", "elbow")]
        for side in _OUTWARDS:
            for first, second in ((f"{side}_{a}", f"{side}_{b}") for a, b in (*twins, ("wrist_a", "wrist_b"))):
                for other in (self._points[:, column] for column in self._roles.get(first, [])[1:]):
                    if second not in self._paths and 30 < distance(self[first], other) < 160:
                        self._paths[second] = other

    def middle(self, *roles: str) -> np.ndarray:
        return np.mean([self[role] for role in roles], axis=0)

    def segment(self, name: str, *more: str) -> Segment | None:
        """A cluster, with the markers of `more` roles that ride on the same bone."""
        if name not in self._segments:
            paths = [self._points[:, column] for column in self._roles.get(f"{name}_cluster", [])]
            paths = [path for path in (*paths, *(self[role] for role in more)) if _coverage(path) > 0.1]
            self._segments[name] = Segment.fit(np.stack(paths, 1)) if paths else None
        return self._segments[name]

    def centre(self, name: str, *more: str) -> np.ndarray:
        segment = self.segment(name, *more)
        return segment.centre if segment else self._nothing

    @cached_property
    def size(self) -> float:
        """1 for an adult of middling height."""
        legs = [
            distance(self[f"{side}_asis"], self[f"{side}_knee_lateral"]) * 0.88
            + distance(self[f"{side}_knee_lateral"], self[f"{side}_ankle_lateral"])
            for side in _OUTWARDS
        ]
        return float(np.nan_to_num(typical(np.array(legs)) / _ADULT_LEG_MM, nan=1.0))

    @cached_property
    def right(self) -> np.ndarray:
        """The pelvis's axis from left to right."""

        def from_clusters() -> np.ndarray:
            pelvis = self.segment("pelvis")
            span = self.centre("right_thigh") - self.centre("left_thigh")
            return pelvis.carry(pelvis.centre + span) - pelvis.centre if pelvis else span

        def between(role: str) -> Rule:
            return lambda: self[f"right_{role}"] - self[f"left_{role}"]

        return unit(_best(between("asis"), between("hip"), between("trochanter"), from_clusters))

    @cached_property
    def hips(self) -> dict[str, np.ndarray]:
        return {side: self._hip(side) for side in _OUTWARDS}

    def _hip(self, side: str) -> np.ndarray:
        out = _OUTWARDS[side] * self.right

        def from_pelvis() -> np.ndarray:
            """A regression in common use (Harrington) on the pelvis's width and depth."""
            front = self.middle("left_asis", "right_asis")
            back = _best(lambda: self.middle("left_psis", "right_psis"), lambda: self["sacrum"])
            width, depth = distance(self["left_asis"], self["right_asis"]), distance(front, back)
            forward = _across(front - back, self.right)
            up = np.cross(self.right, forward)
            return front - (0.24 * depth + 9.9) * forward - (0.30 * width + 10.9) * up + (0.33 * width + 7.3) * out

        def from_clusters() -> np.ndarray:
            pelvis = self.centre("pelvis")
            up = _across(pelvis - (self.centre("left_thigh") + self.centre("right_thigh")) / 2, self.right)
            up = _best(lambda: _across(self.centre("thorax") - pelvis, self.right), lambda: up)
            guess = pelvis + 120 * np.cross(up, self.right) - 70 * up + 88 * out
            return joint_between(self.segment("pelvis"), self.segment(f"{side}_thigh"), guess)

        def from_trochanters() -> np.ndarray:
            return self[f"{side}_trochanter"] - out * distance(self["left_trochanter"], self["right_trochanter"]) / 4

        return _best(lambda: self[f"{side}_hip"], from_pelvis, from_trochanters, from_clusters)

    def leg(self, side: str) -> tuple[np.ndarray, np.ndarray]:
        """The knee and the ankle."""
        sign, hip = _OUTWARDS[side], self.hips[side]
        knee, ankle, heel, toe = (self[f"{side}_{role}"] for role in ("knee_lateral", "ankle_lateral", "heel", "toe"))
        shank, thigh = ankle - knee, knee - (hip + sign * _KNEE_MM * self.right)
        # The knee's axis shows in its bend; a straight leg takes it from the foot and the pelvis.
        of_foot = np.cross(unit(shank), unit(toe - heel))
        right = _sum_of_known([0.3 * self.right, 0.3 * of_foot, np.cross(unit(shank), unit(thigh))])
        inwards = -sign * self.size * right

        def from_clusters() -> tuple[np.ndarray, np.ndarray]:
            foot_roles = f"{side}_heel", f"{side}_toe"
            beneath = sign * _CLUSTER_MM * self.right
            upper, lower = (self.centre(f"{side}_{bone}") - beneath for bone in ("thigh", "shank"))
            foot = self.centre(f"{side}_foot", *foot_roles)
            guess = _best(
                lambda: 0.75 * heel + 0.25 * toe + 45 * unit(lower - heel),
                lambda: foot + 0.2 * (lower - foot) - sign * 20 * self.right,
            )
            bones = self.segment(f"{side}_thigh"), self.segment(f"{side}_shank"), self.segment(f"{side}_foot")
            if not (bones[0] and bones[1]):
                return self._nothing, self._nothing
            return joint_between(*bones[:2], (upper + lower) / 2), joint_between(*bones[1:], guess)

        return (
            _best(
                lambda: self[f"{side}_knee"],
                lambda: (knee + self[f"{side}_knee_medial"]) / 2,
                lambda: knee + _KNEE_MM * self.size * _across(inwards, thigh),
                lambda: from_clusters()[0],
            ),
            _best(
                lambda: self[f"{side}_foot"],
                lambda: (ankle + self[f"{side}_ankle_medial"]) / 2,
                lambda: ankle + _ANKLE_MM * self.size * _across(_sum_of_known([inwards, -sign * of_foot]), shank),
                lambda: from_clusters()[1],
            ),
        )

    @cached_property
    def _pelvis(self) -> np.ndarray:
        return (self.hips["left"] + self.hips["right"]) / 2

    @cached_property
    def shoulders(self) -> dict[str, np.ndarray]:
        return {side: self._shoulder(side) for side in _OUTWARDS}

    def _shoulder(self, side: str) -> np.ndarray:
        def from_acromion() -> np.ndarray:
            """Down the trunk by 17 % of the distance between the acromions."""
            down = unit(self._pelvis - self.middle("left_acromion", "right_acromion"))
            return self[f"{side}_acromion"] + 0.17 * distance(self["left_acromion"], self["right_acromion"]) * down

        def from_clusters() -> np.ndarray:
            thorax, arm = self.segment("thorax"), self.segment(f"{side}_arm")
            if not (thorax and arm):
                return self._nothing
            out = _OUTWARDS[side] * self.right
            along = unit(arm.centre - self.centre(f"{side}_forearm"))
            return joint_between(thorax, arm, thorax.carry(arm.centre + 170 * along - _CLUSTER_MM * out))

        return _best(lambda: self[f"{side}_shoulder"], from_acromion, from_clusters)

    def arm(self, side: str) -> tuple[np.ndarray, np.ndarray]:
        """The elbow and the wrist."""
        sign, shoulder, marker = _OUTWARDS[side], self.shoulders[side], self[f"{side}_elbow_lateral"]
        right = unit(self.shoulders["right"] - self.shoulders["left"])
        on_wrist = _best(
            lambda: self[f"{side}_hand"],
            lambda: self.middle(f"{side}_wrist_a", f"{side}_wrist_b"),
            lambda: self[f"{side}_wrist_a"],
            lambda: self[f"{side}_wrist_b"],
        )

        def from_lateral_marker() -> np.ndarray:
            elbow = marker
            # The axis is square to both bones, which are known only once the elbow is.
            for _ in range(3):
                bend = np.cross(unit(elbow - shoulder), unit(on_wrist - elbow))
                axis = _across(_sum_of_known([bend, 0.2 * right]), elbow - shoulder)
                elbow = marker - sign * _ELBOW_MM * self.size * axis
            return elbow

        def on_bone(bone: str) -> np.ndarray:
            return self.centre(f"{side}_{bone}") - sign * 0.7 * _CLUSTER_MM * right

        def from_clusters() -> np.ndarray:
            guess = (on_bone("arm") + on_bone("forearm")) / 2
            return joint_between(self.segment(f"{side}_arm"), self.segment(f"{side}_forearm"), guess)

        elbow = _best(
            lambda: self[f"{side}_elbow"],
            lambda: (marker + self[f"{side}_elbow_medial"]) / 2,
            from_lateral_marker,
            from_clusters,
        )

        def along_forearm() -> np.ndarray:
            guess = elbow + 0.8 * distance(shoulder, elbow) * unit(on_bone("forearm") - elbow)
            return joint_between(self.segment(f"{side}_forearm"), None, guess)

        return elbow, _best(lambda: on_wrist, along_forearm)

    @cached_property
    def neck(self) -> np.ndarray:
        """The base of the neck."""
        shoulders = (self.shoulders["left"] + self.shoulders["right"]) / 2

        def from_c7() -> np.ndarray:
            up = unit(self["c7"] - self._pelvis)
            return self["c7"] + self.size * (55 * np.cross(up, self.right) - 25 * up)

        return _best(lambda: self.middle("c7", "notch"), lambda: shoulders + 0.08 * (shoulders - self._pelvis), from_c7)

    def head(self) -> np.ndarray:
        """The middle of the head, level with the brow."""
        band = _RIGID_GROUPS[1]

        def below_the_top() -> np.ndarray:
            return self["head_top"] + 90 * self.size * unit(self.neck - self["head_top"])

        return _best(
            lambda: self.middle(*band),
            lambda: self.middle(band[0], band[3]),
            lambda: self.middle(band[1], band[2]),
            lambda: self.middle("head_front", "head_rear"),
            below_the_top,
            lambda: self.middle("left_head_side", "right_head_side"),
        )
