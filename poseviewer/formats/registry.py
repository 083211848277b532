"""Every format by name, and loading and saving in any of them. A format's module is imported when it is used."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from poseviewer.body.ground import Ground
from poseviewer.formats.companion import companion_of, save_companion, with_companion
from poseviewer.formats.folders import check_new_folder
from poseviewer.formats.label_file import LabelFile, Picture, Size, has_only_3d
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.formats.matching import check_same_size, choose_video, match_frames
from poseviewer.formats.paths import protect_inputs, split_choice
from poseviewer.formats.recognition import recognise
from poseviewer.formats.text import reading
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str  # empty for a folder
    saver: str  # "module:function"
    holds: str = "2D"  # or "3D", or "both"
    lacks: tuple[str, ...] = ()  # what goes into a companion file


# The first with an ending is the one that the ending stands for.
FORMATS = {
    "csv": Format("Landmark CSV", ".csv", "", "both"),
    "coco": Format("COCO keypoints", ".json", "coco:save_coco"),
    "deeplabcut": Format("DeepLabCut CSV", ".csv", "deeplabcut:save_deeplabcut", lacks=("visibility", "limbs")),
    "cvat": Format("CVAT XML", ".xml", "cvat_writing:save_cvat"),
    "cvat-images": Format("CVAT XML for images", ".xml", "cvat_writing:save_cvat_images"),
    "sleap": Format("SLEAP", ".slp", "sleap:save_sleap", lacks=("visibility",)),
    "openpose": Format("OpenPose JSON", "", "openpose:save_openpose"),
    "yolo": Format("YOLO pose", "", "yolo:save_yolo", lacks=("people",)),
    "trc": Format("TRC for OpenSim", ".trc", "motion_out:save_trc_poses", "3D"),
    "c3d": Format("C3D for Mokka and Visual3D", ".c3d", "motion_out:save_c3d_poses", "3D"),
    "bvh": Format("BVH for Blender", ".bvh", "motion_out:save_bvh_poses", "3D"),
    "angles": Format("Joint angles", ".csv", "angles_csv:save_angles", "both"),
}

_SHORT_NAMES = {"dlc": "deeplabcut", "slp": "sleap", "json": "coco", "xml": "cvat"}
# By the name that `recognise` gives. Those of JSON also take the document, if it has been parsed already.
_LOADERS = {
    "coco": "coco:load_coco",
    "cvat": "cvat:load_cvat",
    "deeplabcut": "deeplabcut:load_deeplabcut",
    "labelme": "labelme:load_labelme",
    "mpii": "mpii:load_mpii",
    "openpose": "openpose:load_openpose",
    "sleap": "sleap:load_sleap",
    "sleap-csv": "sleap:load_sleap_csv",
}


def _function(name: str) -> Callable[..., Any]:
    return resolve_name(f"poseviewer.formats.{name}")


def load_labels(
    path: StrPath,
    *,
    size: Size | None = None,
    images: Path | None = None,
    markers: Any = None,
    fps: float | None = None,
) -> LabelFile:
    """Labels, predictions or motion capture. One video of several is chosen as in "labels.slp#walk".

    YOLO files take their pictures' sizes from the folder `images`, or else from `size`.
    `markers` and `fps` are as for `load_mocap`.
    """
    path, video = split_choice(path)
    name, document = recognise(path)
    if name == "mocap":
        motion = _function("mocap:load_mocap")(path, markers, fps)
        return LabelFile(motion.poses, ground=Ground().under(motion.poses.xyz), notes=motion.notes)
    if name == "csv":
        file = LabelFile(load_landmark_csv(path))
    elif name == "yolo":
        file = _function("yolo:load_yolo")(path, size, images)
    else:
        load = _function(_LOADERS[name])
        file = load(path) if document is None else load(path, document)
    if name in FORMATS and FORMATS[name].lacks:
        file = with_companion(path, file)
    with reading(path, "a label file"):
        file = (choose_video(file, video) if video else file).linked()
    if fps:
        file = replace(file, poses=replace(file.poses, time=file.poses.frame / fps))
    return file


def load_one_video(path: StrPath, size: Size | None = None) -> LabelFile:
    """As `load_labels`, and refuses a file of several videos unless one of them is chosen."""
    with reading(split_choice(path)[0], "a label file"):
        return choose_video(load_labels(path, size=size), "")


def load_poses(path: StrPath, media: Media | None = None) -> Poses:
    """With `media`, the file's pictures are matched to its frames by name, and those of other videos left out."""
    file = load_labels(path, size=media.size(), images=media.path) if media else load_labels(path)
    with reading(path, "a label file"):
        if not media or not file.pictures:
            return choose_video(file, "").poses
        file, _, strays = match_frames(file, media.path.name, len(media), media.frame_names)
        if not media.path.is_dir():
            check_same_size(file, media.path.name, media.size())
            if strays and len(media) > 1:
                raise InputError(f"it has poses in {strays[0]}, which is not among the video's {len(media)} frames")
        return file.poses


def poses_for(given: Poses | StrPath, media: Media) -> Poses:
    """Loaded as by `load_poses` if it is a path, and refused if it reaches past the media's last frame."""
    poses, path = (given, None) if isinstance(given, Poses) else (load_poses(given, media), given)
    if len(poses) and poses.frame[-1] >= len(media):
        cause = f"there is a pose in frame {poses.frame[-1]}, but {media.path.name} ends at {len(media) - 1}"
        raise InputError(cause, path)
    return poses


def check_target(path: StrPath, format_name: str | None, inputs: Iterable[StrPath | None]) -> str:
    """As `check_format`, and refuses a path that cannot be written or would overwrite a part of an input."""
    protect_inputs(path, inputs)
    return check_format(path, format_name)


def check_format(path: StrPath, format_name: str | None = None) -> str:
    """The name of the format that would be written. Refuses, before any long work, what cannot be."""
    suffix, names = Path(path).suffix.lower(), ", ".join(FORMATS)
    if suffix == ".pvproj":
        raise InputError("this is a project's name; `poseviewer import` brings poses into a project", path)
    name = (format_name or "").lower()
    by_ending = next((key for key, known in FORMATS.items() if suffix and known.suffix == suffix), "")
    name = _SHORT_NAMES.get(name, name) or by_ending
    if name not in FORMATS:
        cause = f"there is no format {format_name!r}" if format_name else "its ending does not tell the format"
        raise InputError(f"{cause}; give --format with one of {names}", path)
    if not FORMATS[name].suffix:
        check_new_folder(path)
    elif Path(path).is_dir():
        raise InputError("this is a folder, and the format is written as one file", path)
    if name == "sleap":
        _function("sleap:check_sleap_io")(path)
    return name


def save_labels(path: StrPath, file: LabelFile, format_name: str | None = None, rate: float | None = None) -> list[str]:
    """Returns what the user should know. `rate` is that of C3D, TRC and BVH files, if not the poses' own."""
    name = check_format(path, format_name)
    chosen, poses = FORMATS[name], file.poses
    try:
        if name == "csv":
            save_landmark_csv(path, poses)
            return []
        if chosen.holds == "2D" and has_only_3d(poses):
            raise InputError(f"{chosen.title} holds pixels, and these poses have only 3D; `truth` projects them")
        note = _function(chosen.saver)(path, file, *[rate] * (chosen.holds == "3D"))
    except InputError as error:
        raise InputError(error.cause, path) from None
    notes = [note] if note else []
    if lost := _lost(chosen, poses):
        companion = save_companion(Path(path), poses)
        notes.append(f"{chosen.title} has no place for {', '.join(lost)}; {companion.name} keeps that for poseviewer.")
    elif chosen.lacks:
        companion_of(Path(path)).unlink(missing_ok=True)
    return notes


def _lost(chosen: Format, poses: Poses) -> list[str]:
    if not chosen.lacks:
        return []
    from poseviewer.body.known_skeletons import skeleton_from_file

    confirmed = poses.confirmed
    origins = {*np.unique(poses.origin).tolist()} - {Origin.NONE}
    hidden = poses.visibility != Visibility.VISIBLE
    is_yolo = "people" in chosen.lacks
    people = poses.people
    implied = skeleton_from_file("", poses.skeleton.landmarks)
    losses = {
        "visibility": (poses.visibility == Visibility.OUTSIDE).any() if is_yolo else hidden.any(),
        "confidence": np.isfinite(poses.confidence[poses.exists if is_yolo else confirmed]).any(),
        "who placed each point": not (origins <= {Origin.MANUAL} or (origins == {Origin.ESTIMATED} and not is_yolo)),
        "who is who": people != [0][: len(people)] if is_yolo else people != list(range(len(people))),
        "the limbs": "limbs" in chosen.lacks
        and (implied.limbs, implied.pairs) != (poses.skeleton.limbs, poses.skeleton.pairs),
    }
    return [what for what, is_lost in losses.items() if is_lost]


def save_poses(
    path: StrPath,
    poses: Poses,
    format_name: str | None = None,
    *,
    media: Media | None = None,
    ground: Ground | None = None,
    size: Size | None = None,
    rate: float | None = None,
) -> list[str]:
    """`media` gives the pictures' names and sizes; `ground` the vertical and floor, which are otherwise estimated."""
    file = LabelFile(poses, size=size, ground=ground)
    return save_labels(path, describe_media(file, media) if media else file, format_name, rate)


def describe_media(file: LabelFile, media: Media) -> LabelFile:
    file = replace(file, size=media.size(), pixel_aspect=media.pixel_aspect)
    if not media.frame_names:
        return replace(file, video=str(media.path))
    names = media.frame_names
    return replace(
        file, pictures={f: Picture(names[f], media.size(f), number=f) for f in file.frames if f < len(names)}
    )
