"""YOLO pose: a text file for each picture, in shares of its size, and a YAML file that describes the points."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from poseviewer.body.known_skeletons import skeleton_from_file, skeleton_of_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.folders import files_of, new_folder
from poseviewer.formats.label_file import (
    LabelFile,
    Picture,
    Size,
    checked_poses,
    left_out,
    number_people,
    number_pictures,
    picture_size,
)
from poseviewer.formats.limits import check_points
from poseviewer.formats.text import MAX_SETTINGS_BYTES, read_text, read_yaml, reading
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.media.images import list_images
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_BOX = 5  # the class, and the box's centre and size
# The points are joint centres, and the person reaches this share of their extent further.
_BOX_MARGIN = 0.1
_YAML = (".yaml", ".yml")
_HOW_TO_GIVE_A_SIZE = "open the pictures and import the labels there, or give convert --size WIDTHxHEIGHT"


def load_yolo(path: StrPath, size: Size | None = None, images: Path | None = None) -> LabelFile:
    """A text file, a folder, or a data set's YAML.

    A picture's size is that of its image, in the data set or in the folder `images`, or else `size`.
    """
    path = Path(path)
    files = _label_files(path)
    lines = [(number, values) for number, file in enumerate(files) for values in _lines(file)]
    with reading(path, "YOLO pose labels"):
        if len({len(values) for _, values in lines}) != 1:
            raise InputError("its lines do not all have the same number of values" if lines else "it holds no poses")
        table = np.array([values for _, values in lines])
        settings, count, depth = _layout(path, table)
        check_points(len(table), count)
        size = size or picture_size(*settings.get("image_size", (0, 0)))
        found = {folder: _images_for(folder, images) for folder in {file.parent for file in files}}
        pictures = [_picture(file, found[file.parent].get(file.stem), size) for file in files]
        numbers = number_pictures(pictures)
        frames = [numbers[number] for number, _ in lines]
        points = table[:, _BOX : _BOX + count * depth].reshape(len(table), count, depth)
        if np.abs(points[..., :2]).max() > 2:
            raise InputError("its positions are not shares of the picture's size, from 0 to 1")
        flag = points[..., 2] if depth == 3 else 2.0 * points.any(-1)
        scored = not np.isin(flag, (0, 1, 2)).all()
        shown: np.ndarray = (flag > 0) & (np.abs(points[..., :2]).max(-1) > 0)
        sizes = np.array([pictures[number].size for number, _ in lines], float)[:, None]
        # After the points, a detector writes its confidence, the number of the track, or both.
        rest = table[:, _BOX + count * depth :]
        tracks = rest[:, -1].astype(int).tolist() if rest.size and (rest[:, -1] % 1 == 0).all() else []
        people, is_tracked = number_people(frames, tracks)
        poses = checked_poses(
            _skeleton(settings, count),
            frames,
            people,
            np.where(shown[..., None], points[..., :2] * sizes, np.nan),
            confidence=flag if scored else np.nan,
            visibility=np.where((flag == 1) & shown & (not scored), Visibility.OCCLUDED, Visibility.VISIBLE),
            origin=Origin.ESTIMATED if scored or rest.size else Origin.MANUAL,
        )
        known = depth == 3 or bool(rest.size)
        return LabelFile(poses, dict(zip(numbers, pictures, strict=True)), knows_kind=known, is_tracked=is_tracked)


def _label_files(path: Path) -> list[Path]:
    if path.suffix.lower() in _YAML and not path.is_dir():
        settings = read_yaml(path)
        if isinstance(settings, dict) and "bodyparts" in settings:
            raise InputError("this is a DeepLabCut project's settings; open a CSV file in its labeled-data", path)
        if path.with_suffix(".txt").exists():
            return [path.with_suffix(".txt")]
        if not (path.parent / "labels").is_dir():
            raise InputError("it holds no points, and there is no folder named labels beside it", path)
        path = path.parent
    if (path / "labels").is_dir():
        path = path / "labels"
    return [file for file in files_of(path, ".txt", deep=True) if file == path or file.name != "classes.txt"]


def _lines(file: Path) -> Iterator[list[float]]:
    """An empty file is a picture without people."""
    for number, line in enumerate(read_text(file, MAX_SETTINGS_BYTES, may_be_empty=True).splitlines(), 1):
        try:
            values = [float(word) for word in line.split()]
        except ValueError:
            raise InputError(f"line {number}: YOLO labels hold only numbers, with spaces between", file) from None
        if values and (len(values) < _BOX + 2 or not np.isfinite(values).all()):
            raise InputError(f"line {number}: a pose needs a class, a box and at least one point", file)
        if values:
            yield values


def _descriptions(path: Path) -> Iterator[dict[str, Any]]:
    """The YAML files that may describe these labels, the likeliest first."""
    folders = [path] * path.is_dir() + list(path.absolute().parents[:3])
    near = (file for folder in folders for suffix in _YAML for file in sorted(folder.glob(f"*{suffix}"))[:20])
    for file in sorted(near, key=lambda file: file.stem != path.stem):
        with suppress(InputError, OSError):
            if isinstance(settings := read_yaml(file), dict):
                yield settings


def _layout(path: Path, table: np.ndarray) -> tuple[dict[str, Any], int, int]:
    """The description that fits, the number of points, and the values for each."""
    values = table.shape[1] - _BOX
    for settings in _descriptions(path):
        if "kpt_shape" in settings:
            count, depth = map(int, settings["kpt_shape"])
        elif isinstance(settings.get("classes"), dict):
            count, depth = len(_names(settings)), 2 if settings.get("has_visible") == "false" else 3
        else:
            continue
        if depth in (2, 3) and 0 <= values - count * depth <= 2:
            return settings, count, depth
    if values % 3 == 0 and (values % 2 or np.isin(table[:, _BOX + 2 :: 3], (0, 1, 2)).all()):
        return {}, values // 3, 3
    if values % 2 == 0 and values % 3 and values not in (52, 53):
        return {}, values // 2, 2
    raise InputError(f"{values} values after the box can be read in several ways; put the data set's YAML beside it")


def _names(settings: Mapping[str, Any]) -> list[str]:
    """Ultralytics and X-AnyLabeling both list them by class."""
    names = settings.get("kpt_names") or settings.get("classes") or []
    return list(max(names.values(), key=len) if isinstance(names, dict) else names)


def _skeleton(settings: Mapping[str, Any], count: int) -> Skeleton:
    if len(names := _names(settings)) != count:
        return skeleton_of_size(count)
    skeleton = skeleton_from_file("YOLO", names, [(int(a), int(b)) for a, b in settings.get("limbs", ())])
    mirror = [int(index) for index in settings.get("flip_idx", skeleton.mirror)]
    if mirror == skeleton.mirror.tolist():
        return skeleton
    return replace(skeleton, pairs=tuple((i, twin) for i, twin in enumerate(mirror) if i < twin))


def _images_for(folder: Path, images: Path | None) -> dict[str, Path]:
    """By their names without the ending: those beside the labels, or where "images" stands for "labels"."""
    parts = list(folder.absolute().parts)
    if "labels" in parts:
        parts[len(parts) - 1 - parts[::-1].index("labels")] = "images"
    places = (folder, Path(*parts), images)
    return {image.stem: image for place in places if place and place.is_dir() for image in list_images(place)}


def _picture(file: Path, image: Path | None, size: Size | None) -> Picture:
    if image:
        with suppress(OSError, Image.DecompressionBombError), Image.open(image) as opened:
            turned = opened.format == "JPEG" and opened.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
            return Picture.named(image.name, (opened.height, opened.width) if turned else opened.size)
    if size is None:
        raise InputError(f"YOLO gives shares of the picture, and its image is not here; {_HOW_TO_GIVE_A_SIZE}", file)
    return Picture.named(file.stem + ".png", size)


def save_yolo(path: StrPath, file: LabelFile) -> str:
    """A folder with `data.yaml` and `labels`."""
    with new_folder(path) as folder:
        beyond = write_labels(folder / "labels", file)
        sizes = {file.picture(frame).size for frame in file.frames}
        size = sizes.pop() if len(sizes) == 1 else None
        write_description(folder, file.poses.skeleton, {"image_size": list(size)} if size else {})
    return left_out(beyond, "point", "beyond the picture, which YOLO refuses")


def write_labels(folder: Path, file: LabelFile) -> int:
    """YOLO refuses a picture with a point outside it, so such points are written as absent. Returns how many."""
    folder.mkdir(parents=True)
    poses, pictures = file.poses, {frame: file.picture(frame) for frame in file.frames}
    if not all(picture.size for picture in pictures.values()):
        raise InputError(f"YOLO needs the size of the pictures; {_HOW_TO_GIVE_A_SIZE}")
    sizes = np.array([pictures[frame].size for frame in poses.frame.tolist()], float).reshape(-1, 2)
    # The first pixel reaches to -0.5.
    inside = (np.minimum(poses.xy + 0.5, sizes[:, None] - poses.xy).min(-1) >= 0)[..., None]
    shares = np.maximum(poses.xy, 0) / sizes[:, None]
    low, high = (extreme.reduce(np.where(inside, shares, np.nan), 1) for extreme in (np.fmin, np.fmax))
    margin = _BOX_MARGIN * ((high - low) * sizes).max(1, keepdims=True) / sizes
    low, high = np.maximum(low - margin, 0), np.minimum(high + margin, 1)
    flags = np.where(poses.visibility == Visibility.VISIBLE, 2, 1)[..., None]
    points = np.where(inside, np.concatenate([shares, flags], -1), 0).reshape(len(poses), 3 * len(poses.skeleton))
    table, layout = np.hstack([(low + high) / 2, high - low, points]), "0" + " %.7g" * (4 + points.shape[1]) + "\n"
    lines: dict[int, list[str]] = {frame: [] for frame in pictures}
    for row in np.flatnonzero(inside.any((1, 2))).tolist():
        lines[int(poses.frame[row])].append(layout % tuple(table[row].tolist()))
    for frame, picture in pictures.items():
        target = folder / f"{picture.stem}.txt"
        if target.exists():
            raise InputError(f"two pictures are named {picture.stem}, and YOLO names its files after them")
        target.write_text("".join(lines[frame]), encoding="utf-8")
    return int((np.isfinite(poses.xy[..., :1]) & ~inside).sum())


def write_description(folder: Path, skeleton: Skeleton, more: Mapping[str, Any]) -> None:
    import yaml

    settings = {
        "train": "images",
        "val": "images",
        "names": {0: "person"},
        "kpt_shape": [len(skeleton), 3],
        "kpt_names": {0: list(skeleton.landmarks)},
        "flip_idx": skeleton.mirror.tolist(),
        "limbs": [list(limb) for limb in skeleton.limbs],
        **more,
    }
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    (folder / "data.yaml").write_text(text, encoding="utf-8")
