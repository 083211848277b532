"""Our own landmark CSV: one row for each point."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from poseviewer.body.known_skeletons import known_with_names
from poseviewer.body.naming import named_skeleton, plain_name
from poseviewer.body.skeleton import PRESETS, Skeleton
from poseviewer.formats.limits import MAX_COORDINATE, MAX_INDEX, check_points
from poseviewer.formats.table import Names, Rows, Table, column_key
from poseviewer.formats.table_writing import Column, Decimals, header_line, write_table_parts
from poseviewer.formats.text import reading
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_map

REQUIRED = ("frame", "person", "landmark", "x", "y")
_XYZ = ("x_mm", "y_mm", "z_mm")
_NUMBERS = ("frame", "person", "x", "y", "time", "confidence", *_XYZ)
# The last two describe a skeleton that is not a known one, in the rows of the first pose.
_NAMES = ("landmark", "visibility", "origin", "joined_to", "right_twin")
_POINTS_AT_ONCE = 2**18


def load_landmark_csv(path: StrPath, skeleton: Skeleton | None = None) -> Poses:
    """Without `skeleton`, names that all belong to a preset get that preset, and others a skeleton of their own."""
    table = Table.with_columns(path, REQUIRED)
    numeric, textual = table.columns(_NUMBERS), table.columns(_NAMES)
    rows = table.read(list(numeric.values()), list(textual.values()))
    numbers = {name: rows.numbers[column] for name, column in numeric.items()}
    names = {name: rows.names[column] for name, column in textual.items()}
    with reading(path, "a landmark CSV"):
        keys = rows.indices(numeric["frame"], "frame") * (MAX_INDEX + 1) + rows.indices(numeric["person"], "person")
        skeleton, landmark = _landmarks(rows, names, skeleton)
        if (keys[1:] >= keys[:-1]).all():
            starts = np.diff(keys, prepend=-1) > 0
            pose_keys, pose = keys[starts], np.cumsum(starts) - 1
        else:
            pose_keys, pose = np.unique(keys, return_inverse=True)
        shape = (len(pose_keys), len(skeleton))
        check_points(*shape)
        slot = pose * len(skeleton) + landmark

        in_order = _refuse_repeats(rows, slot) and len(slot) == shape[0] * shape[1]

        def spread(values: np.ndarray, blank: float) -> np.ndarray:
            if in_order:
                return values.reshape(*shape, *values.shape[1:])
            grid = np.full((shape[0] * shape[1], *values.shape[1:]), blank, values.dtype)
            grid[slot] = values
            return grid.reshape(*shape, *values.shape[1:])

        def positions(axes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
            columns = [numbers.get(name, np.broadcast_to(np.nan, len(slot))) for name in axes]
            blank = np.isnan(columns[0])
            for name, column in zip(axes, columns, strict=True):
                rows.refuse(
                    (column > MAX_COORDINATE) | (column < -MAX_COORDINATE), f"{name} is beyond {MAX_COORDINATE:g}"
                )
                rows.refuse(np.isnan(column) != blank, f"give all of {', '.join(axes)}, or none of them")
            return spread(np.stack(columns, 1), np.nan), ~blank

        (xy, has_xy), (xyz, has_xyz) = parallel_map(positions, [("x", "y"), _XYZ])
        visibility = _members(rows, names, "visibility", Visibility.VISIBLE)
        origin = _members(rows, names, "origin", Origin.MANUAL)
        origin[~has_xy & ~has_xyz & (visibility == Visibility.VISIBLE)] = Origin.NONE
        confidence, time = np.full(shape, np.nan), np.full(shape[0], np.nan)
        if "confidence" in numbers:
            rows.refuse((numbers["confidence"] < 0) | (numbers["confidence"] > 1), "confidence must be from 0 to 1")
            confidence = spread(numbers["confidence"].copy(), np.nan)
        frame, person = np.divmod(pose_keys, MAX_INDEX + 1)
        if "time" in numbers:
            time = _without_gaps(frame, np.fmax.reduce(spread(numbers["time"], np.nan), axis=1))
        marks = spread(visibility, Visibility.VISIBLE), spread(origin, Origin.NONE)
        return Poses(skeleton, frame, person, time, xy, xyz, confidence, *marks)


def _without_gaps(frame: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Rows that were added without a time follow the clock of the others, which would otherwise not be used."""
    blank = np.isnan(time)
    if not blank.any():
        return time
    frames, first = np.unique(frame[~blank], return_index=True)
    if len(frames) < 2:
        return time
    times = time[~blank][first]
    beyond = (frame - frame.clip(frames[0], frames[-1])) * (times[-1] - times[0]) / (frames[-1] - frames[0])
    return np.where(blank, np.interp(frame, frames, times) + beyond, time)


def _refuse_repeats(rows: Rows, slot: np.ndarray) -> bool:
    """Returns whether the rows are in order."""
    if (slot[1:] > slot[:-1]).all():
        return True
    order = np.argsort(slot, kind="stable")
    repeats = np.flatnonzero(np.diff(slot[order]) == 0)
    if len(repeats):
        first = repeats[order[repeats + 1].argmin()]
        earlier, later = rows.line[order[first : first + 2]]
        raise InputError(f"line {later}: this frame, person and landmark are also in line {earlier}")
    return False


def _members(rows: Rows, names: dict[str, Names], title: str, default: IntEnum) -> np.ndarray:
    if title not in names:
        return np.full(len(rows.line), default, np.uint8)
    allowed = {member.name.lower(): member for member in type(default) if member is not Origin.NONE}
    values, codes = names[title]
    for code, value in enumerate(values):
        if value and value.lower() not in allowed:
            rows.refuse(codes == code, f"{title} is {value!r}, and must be one of {', '.join(allowed)}")
    return np.array([allowed.get(value.lower(), default) for value in values], np.uint8)[codes]


def _landmarks(rows: Rows, names: dict[str, Names], skeleton: Skeleton | None) -> tuple[Skeleton, np.ndarray]:
    """The skeleton, and each row's place in it."""
    values, codes = names["landmark"]
    if "" in values:
        rows.refuse(codes == values.index(""), "the landmark has no name")
    check_points(1, len(values))
    if skeleton is None:
        skeleton = _described_skeleton(names) if "joined_to" in names else _implied_skeleton(values)
    index = {spell(name): i for spell in (plain_name, column_key, str) for i, name in enumerate(skeleton.landmarks)}
    places = [index.get(value, index.get(column_key(value), index.get(plain_name(value), -1))) for value in values]
    if -1 in places:
        code = places.index(-1)
        rows.refuse(codes == code, f"the skeleton {skeleton.name} has no landmark {values[code]!r}")
    return skeleton, np.array(places, np.int64)[codes]


def _implied_skeleton(names: list[str]) -> Skeleton:
    keys = {plain_name(column_key(name)) for name in names}
    for preset in PRESETS:
        if keys <= {plain_name(landmark) for landmark in preset.landmarks}:
            return preset
    first_spellings = {name.casefold(): name for name in reversed(names)}
    own = [name for name in names if first_spellings[name.casefold()] == name]
    return known_with_names(own) or named_skeleton("Imported", own)


def _described_skeleton(names: dict[str, Names]) -> Skeleton:
    landmarks, codes = names["landmark"]

    def links(title: str) -> list[tuple[str, str]]:
        if title not in names:
            return []
        values, link_codes = names[title]
        rows = np.flatnonzero(np.array([bool(value) for value in values], bool)[link_codes])
        found = dict.fromkeys(zip(codes[rows].tolist(), link_codes[rows].tolist(), strict=True))
        return [(landmarks[a], end) for a, b in found for end in _split_names(values[b]) if end in landmarks]

    return Skeleton.from_names("Imported", landmarks, links("joined_to"), links("right_twin"))


def _split_names(cell: str) -> list[str]:
    return [name.strip().replace("\0", "|") for name in cell.replace("||", "\0").split("|")]


def save_landmark_csv(path: StrPath, poses: Poses, title: str = "") -> None:
    """Optional columns are written where they hold something. A `title` is a line above the header."""
    optional = {
        "time": np.isfinite(poses.time).any(),
        "visibility": True,
        "origin": True,
        "confidence": np.isfinite(poses.confidence).any(),
        **dict.fromkeys(_XYZ, np.isfinite(poses.xyz[..., 0]).any()),
    }
    skeleton = poses.skeleton
    implied = _implied_skeleton(list(skeleton.landmarks))
    described = implied.name == "Imported" or _structure(implied) != _structure(skeleton)
    titles = [*REQUIRED, *(name for name, used in optional.items() if used), *_NAMES[-2:] * described]
    write_table_parts(path, title + header_line(titles), _parts(poses, titles))


def _structure(skeleton: Skeleton) -> tuple[object, ...]:
    return skeleton.landmarks, set(map(frozenset, skeleton.limbs)), set(skeleton.pairs)


def _parts(poses: Poses, titles: list[str]) -> Iterator[list[Column]]:
    skeleton = poses.skeleton
    step = max(_POINTS_AT_ONCE // len(skeleton), 1)
    for start in range(0, len(poses), step):
        part = poses[start : start + step]
        written = part.exists
        # The first pose lists every landmark, so that the skeleton can be told from the file.
        written[0] |= start == 0 and (skeleton not in PRESETS or "joined_to" in titles)
        row, landmark = np.nonzero(written)
        slot = np.flatnonzero(written)
        exists = part.exists.ravel()[slot]
        columns: dict[str, Column] = {
            "frame": Decimals(part.frame[row]),
            "person": Decimals(part.person[row]),
            "landmark": Names(list(skeleton.landmarks), landmark),
            "x": Decimals(part.xy.reshape(-1, 2).take(slot, axis=0), 3),
            "time": Decimals(part.time[row], 6),
            "visibility": Names(
                ["", *(v.name.lower() for v in Visibility)], (part.visibility.ravel()[slot] + 1) * exists
            ),
            "origin": Names([o.name.lower() if o else "" for o in Origin], part.origin.ravel()[slot]),
            "confidence": Decimals(part.confidence.ravel()[slot].clip(0, 1), 4),
            "x_mm": Decimals(part.xyz.reshape(-1, 3).take(slot, axis=0), 2),
        }
        if "joined_to" in titles:
            escaped = [name.replace("|", "||") for name in skeleton.landmarks]
            for title, links in (("joined_to", skeleton.limbs), ("right_twin", skeleton.pairs)):
                ends = [" | ".join(escaped[b] for a, b in links if a == i) for i in range(len(skeleton))]
                columns[title] = Names(["", *ends], np.where(row + start == 0, landmark + 1, 0))
        yield [columns[title] for title in titles if title in columns]
