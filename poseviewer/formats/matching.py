"""Which frames of a video or a folder of images a label file's pictures are."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from poseviewer.formats.label_file import LabelFile, Picture, Size, has_only_3d
from poseviewer.labels.poses import Poses
from poseviewer.support.errors import InputError
from poseviewer.support.wording import listed


def video_key(name: str) -> str:
    """The same for a path, a file's name and what is left of it in the names of its frames."""
    name = re.sub(r"\.[a-zA-Z]\w{1,3}$", "", re.split(r"[/\\]", name.rstrip("/\\"))[-1])
    return re.sub(r"[\W_]+", "", _loose(name))


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def choose_video(file: LabelFile, name: str) -> LabelFile:
    """Only that video's frames, under their own numbers. With no `name`, the file must be about one video at most."""
    videos = file.videos
    if len(videos) <= 1 and not name:
        return file
    chosen = [video for video in videos if video == name] or [v for v in videos if video_key(v) == video_key(name)]
    if len(chosen) != 1:
        names = listed(re.split(r"[/\\]", video)[-1] for video in videos) or "none by name"
        cause = f"it has no single video {name!r}" if name else f"it holds {len(videos)} videos"
        raise InputError(f"{cause} ({names}); choose one by adding # and its name to the file's")
    frames = {f: p.number for f, p in file.pictures.items() if p.video == chosen[0] and p.number is not None}
    return replace(file.renumbered(frames), video=chosen[0]).linked()


def check_has_pixels(poses: Poses) -> None:
    """Motion capture has frames and axes of its own, which are not a video's."""
    if has_only_3d(poses):
        raise InputError("it holds only 3D; motion capture becomes truth together with a calibration")


def check_same_size(file: LabelFile, video: str, size: Size) -> None:
    """Labels that were made on a scaled copy would all be in the wrong place."""
    sizes = {known for known in (file.size, *(picture.size for picture in file.pictures.values())) if known}
    if sizes and size not in sizes:
        raise InputError("it was made for pictures of {}x{}, and {} is {}x{}".format(*min(sizes), video, *size))


def match_frames(
    file: LabelFile, video: str, count: int, names: Sequence[str] | None = None, offset: int = 0
) -> tuple[LabelFile, str, list[str]]:
    """The file in the frames of a video, or of a folder whose images have `names`.

    Also returns how they were matched, and the pictures with poses that have no frame there.
    """
    used = sorted({*file.poses.frame.tolist()})
    frames = _by_name(file, names) if names else {}
    how = "by the names of the images"
    if not frames:
        file = choose_video(file, video) if len(file.videos) > 1 else file
        used = sorted({*file.poses.frame.tolist()})
        frames, how = _by_number(file, used, count, bool(names))
        frames = {frame: number + offset for frame, number in frames.items()}
    frames = {frame: number for frame, number in frames.items() if 0 <= number < count}
    strays = [file.pictures.get(f, Picture()).name or f"frame {f}" for f in used if f not in frames]
    if used and len(strays) == len(used):
        raise InputError(f"none of its pictures is among the {count} frames of {video}; the first is {strays[0]}")
    return file.renumbered(frames), how, strays


def _by_name(file: LabelFile, names: Sequence[str]) -> dict[int, int]:
    """By the whole name, or else without its ending. A name that the file has twice could be either, so is neither."""
    index = {_loose(Picture(name).stem): number for number, name in enumerate(names)}
    index |= {name: number for number, name in enumerate(names)}
    found = {
        frame: index.get(picture.file_name, index.get(_loose(picture.stem), -1))
        for frame, picture in file.pictures.items()
        if picture.name
    }
    times = Counter(found.values())
    return {frame: number for frame, number in found.items() if number >= 0 and times[number] == 1}


def _by_number(file: LabelFile, used: list[int], count: int, is_folder: bool) -> tuple[dict[int, int], str]:
    pictures = file.pictures.values()
    # A folder's images go by their names, so those of other names are other images.
    if is_folder and any(picture.name and Picture.named(picture.name).number is None for picture in pictures):
        return {}, ""
    if all(picture.number is not None for picture in pictures):
        return {frame: frame for frame in used}, "by frame number"
    # Frames that another program cut from the video. Such programs count from 0 or from 1.
    if len(file.pictures) == count:
        return {frame: frame for frame in used}, "in the order of their names"
    digits = {frame: re.findall(r"\d{1,9}", picture.stem)[-1:] for frame, picture in file.pictures.items()}
    numbers = {frame: int(found[0]) for frame, found in digits.items() if found}
    if len({*numbers.values()}) < len(file.pictures):
        return {}, ""
    return numbers, "by the numbers in their names, taken to count from 0"


def match_pictures(file: LabelFile, reference: LabelFile) -> LabelFile:
    """`file` in the frames of another label file. Each counts only its own pictures, so their numbers may differ."""
    if not all(picture.name for picture in file.pictures.values()):
        if not (file.image_ids and reference.image_ids):
            return file
        # COCO's results name neither their pictures nor their landmarks.
        if len(file.poses.skeleton) == len(reference.poses.skeleton):
            file = replace(file, poses=replace(file.poses, skeleton=reference.poses.skeleton))
        frame_of = {image: frame for frame, image in reference.image_ids.items()}
        return file.renumbered({frame: frame_of[image] for frame, image in file.image_ids.items() if image in frame_of})
    if not (file.pictures and reference.pictures):
        return file
    theirs, frames = list(reference.pictures), _by_name(file, [p.file_name for p in reference.pictures.values()])
    whole_names = {picture.name: frame for frame, picture in reference.pictures.items()}
    frames = {frame: theirs[number] for frame, number in frames.items()}
    frames |= {frame: whole_names[p.name] for frame, p in file.pictures.items() if p.name in whole_names}
    if frames:
        return file.renumbered(frames)
    if any(picture.number is None for each in (file, reference) for picture in each.pictures.values()):
        raise InputError("none of its pictures has the name of one in the reference")
    return file
