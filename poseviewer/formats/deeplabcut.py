"""DeepLabCut's CSV: labels and predictions, of one animal or several."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.formats.label_file import LabelFile, Picture, checked_poses, number_pictures
from poseviewer.formats.limits import check_points
from poseviewer.formats.table import Names, Rows, Table
from poseviewer.formats.table_writing import Column, Decimals, header_line, write_table
from poseviewer.formats.text import read_yaml, reading
from poseviewer.labels.poses import Origin
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_COORDS = ("x", "y", "likelihood")


def load_deeplabcut(path: StrPath) -> LabelFile:
    """A file with likelihoods holds predictions. Unique body parts belong to a person named "single"."""
    table = Table(path, lambda keys: len(keys) > 2 and keys[0] == "scorer", "no line begins with scorer")
    with reading(path, "a DeepLabCut CSV"):
        header: dict[str, list[str]] = {}
        while "coords" not in header:
            cells = table.next_header()
            header[cells[0].lower()] = cells
            if not header.keys() <= {"individuals", "bodyparts", "coords"}:
                raise InputError("the lines under scorer must be individuals (if any), bodyparts and coords")
        coords = [coord.lower() for coord in header["coords"]]
        if "z" in coords:
            raise InputError("it holds triangulated 3D points, which have no pixels")
        columns = [column for column, coord in enumerate(coords) if coord in _COORDS]
        owners = [header["individuals"][column] if "individuals" in header else "" for column in columns]
        parts = [header["bodyparts"][column] for column in columns]
        if "" in parts or len({*zip(owners, parts, (coords[c] for c in columns), strict=True)}) < len(columns):
            raise InputError("a column has no body part, or the same heading as another")
        people, landmarks = list(dict.fromkeys(owners)), list(dict.fromkeys(parts))
        check_points(len(people), len(landmarks))
        by_frame = columns[0] == 1 and table.first_cell().isdigit()
        rows = table.read([0, *columns] if by_frame else columns, () if by_frame else range(columns[0]))
        check_points(len(rows.line) * len(people), len(landmarks))

        values: np.ndarray = np.full((3, len(people), len(landmarks), len(rows.line)), np.nan)
        for column, owner, part in zip(columns, owners, parts, strict=True):
            values[_COORDS.index(coords[column]), people.index(owner), landmarks.index(part)] = rows.numbers[column]
        rows.refuse((np.isnan(values[0]) != np.isnan(values[1])).any((0, 1)), "a point has only one of x and y")
        pictures = [] if by_frame else _pictures(rows)
        nameless = np.array(["." not in picture.file_name for picture in pictures], bool)
        rows.refuse(nameless, "a row must begin with a frame number or an image's file name")
        frames = rows.indices(0, "the frame") if by_frame else np.array(number_pictures(pictures), int)
        repeated = np.ones(len(frames), bool)
        repeated[np.unique(frames, return_index=True)[1]] = False
        rows.refuse(repeated, "this picture is also in an earlier line")
        values = values.transpose(3, 1, 2, 0).reshape(-1, len(landmarks), 3)
        # DeepLabCut 3 writes -1 for an animal that it did not find.
        values[values[..., 2] < 0] = np.nan
        poses = checked_poses(
            skeleton_from_file("DeepLabCut", landmarks, _limbs(Path(path), landmarks)),
            frames.repeat(len(people)),
            np.tile(np.arange(len(people)), len(frames)),
            values[..., :2],
            confidence=values[..., 2],
            origin=Origin.ESTIMATED if "likelihood" in coords else Origin.MANUAL,
        )
        names = {person: name for person, name in enumerate(people) if name}
        return LabelFile(poses, dict(zip(frames.tolist(), pictures, strict=False)), names)


def _pictures(rows: Rows) -> list[Picture]:
    parts = ([names.values[code] for code in names.codes] for names in rows.names.values())
    return [Picture.named("/".join(filter(None, path))) for path in zip(*parts, strict=True)]


def _limbs(path: Path, landmarks: list[str]) -> list[tuple[int, int]]:
    """From the project's config.yaml, which lies two folders above its labels. The points are of use without it."""
    for config in (folder / "config.yaml" for folder in path.absolute().parents[:3]):
        with suppress(InputError, OSError, KeyError, TypeError, ValueError):
            limbs = read_yaml(config)["skeleton"]
            return [(landmarks.index(a), landmarks.index(b)) for a, b in limbs if a in landmarks and b in landmarks]
    return []


def save_deeplabcut(path: StrPath, file: LabelFile) -> None:
    """Labels are written by picture. With any automatic point, the file is one of predictions, by frame."""
    poses, landmarks = file.poses, file.poses.skeleton.landmarks
    predicted = bool((poses.exists & ~poses.confirmed).any())
    # Programs that read predictions take the row for the frame.
    frames = range(poses.frame[-1] + 1) if predicted else file.frames
    people = sorted({*poses.people, *file.people}) or [0]
    check_points(len(frames) * len(people), len(landmarks))
    coords = _COORDS if predicted else _COORDS[:2]
    likelihood = np.where(np.isnan(poses.xy[..., 0]), np.nan, np.nan_to_num(poses.confidence, nan=1))
    values = np.full((len(frames), len(people), len(landmarks), len(coords)), np.nan)
    points = np.concatenate([poses.xy, likelihood[..., None]], -1)[..., : len(coords)]
    values[np.searchsorted(frames, poses.frame), np.searchsorted(people, poses.person)] = points

    index: list[Column] = [Decimals(np.array(frames))]
    if not predicted:
        places = [_place(file.picture(frame), named=bool(file.pictures.get(frame, Picture()).name)) for frame in frames]
        index = [Names([place[part] for place in places], np.arange(len(frames))) for part in range(3)]
    names = [file.people.get(person, f"individual{person + 1}") for person in people]
    names = names if len({*names}) == len(names) else [f"individual{person + 1}" for person in people]
    titles = [("poseviewer", name, landmark, coord) for name in names for landmark in landmarks for coord in coords]
    header = "".join(
        header_line([title, *[""] * (len(index) - 1), *cells])
        for title, cells in zip(
            ("scorer", "individuals", "bodyparts", "coords"), zip(*titles, strict=True), strict=True
        )
        if title != "individuals" or len(people) > 1
    )
    write_table(path, header, [*index, Decimals(values.reshape(len(frames), len(titles)), 4)])


def _place(picture: Picture, named: bool) -> tuple[str, str, str]:
    folder = picture.name.split("/")[-2:-1] or [Path(picture.video).stem or "video"]
    name = picture.file_name if named else f"img{picture.number:06d}"
    return "labeled-data", folder[0], name if "." in name else f"{name}.png"
