"""Labelled frames as images with their labels, split and laid out for training in another program."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from poseviewer.formats import yolo
from poseviewer.formats.deeplabcut import save_deeplabcut
from poseviewer.formats.folders import check_new_folder, new_folder
from poseviewer.formats.label_file import LabelFile, Picture, number_pictures
from poseviewer.formats.registry import FORMATS, check_format, poses_for, save_labels
from poseviewer.formats.table_writing import header_line
from poseviewer.formats.text import write_text
from poseviewer.labels.edits import DISPUTED
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import Project
from poseviewer.labels.remap import to_skeleton
from poseviewer.labels.results import DONE
from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, check_output
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted
from poseviewer.workflows.training_frames import Clip, choose_frames, validation_frames

TRAINING_FORMATS = ("coco", "yolo", "deeplabcut", "sleap", "cvat", "csv")
SPLITS = ("train", "val")
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


@dataclass
class TrainingSet:
    train: int
    validation: int
    left_out: Counter[str]  # frames, by reason

    def __str__(self) -> str:
        lines = [f"{counted(self.train, 'frame')} for training and {self.validation:,} for validation."]
        return " ".join(lines + [f"Left out {counted(n, 'frame')} {why}." for why, n in self.left_out.items()])


def export_training_set(
    output: StrPath,
    projects: Iterable[Project | StrPath] = (),
    clips: Iterable[tuple[StrPath, Poses | StrPath]] = (),
    format_name: str = "coco",
    *,
    stride: int = 1,
    validation: float = 0.2,
    split: str = "auto",
    everything: bool = False,
    lossless: bool = False,
    progress: Progress = SILENT,
) -> TrainingSet:
    """Write a new folder from all videos of the `projects`, and from `clips` of (media, labels).

    Frames are at least `stride` apart. `split` is "video", "time" or "auto". Only frames in which everyone is fully
    labelled and nothing is doubtful are taken, unless `everything` is set. `lossless` writes PNG for JPEG.
    """
    check_output(output, [])
    check_new_folder(output)
    name = check_format(Path(output) / "any", format_name)
    if name not in TRAINING_FORMATS or split not in ("auto", "video", "time") or not 0 <= validation < 1 or stride < 1:
        raise InputError(
            f"a training set is in one of {', '.join(TRAINING_FORMATS)}, is split by video, time or auto, "
            "and has a stride from 1 and a validation share below 1"
        )
    with ExitStack() as stack:
        opened = [
            p if isinstance(p, Project) else stack.enter_context(Project.open(p, read_only=True)) for p in projects
        ]
        sources = [clip for project in opened for clip in project_clips(project)]
        sources = _in_one_skeleton(sources + [_file_clip(*pair) for pair in clips])
        result, held_out = plan_training_set(sources, stride, validation, split, everything)
        if not result.train:
            raise InputError(f"no frame is fit for a training set. {result}")
        suffix = ".png" if lossless or name == "deeplabcut" else ".jpg"
        total, done = result.train + result.validation, 0
        parts: dict[str, list[tuple[Picture, Poses]]] = {part: [] for part in SPLITS}
        with new_folder(output) as folder:
            for clip, held, stem in zip(sources, held_out, _unique_stems(sources), strict=True):
                places = {f: _place(name, stem, f, SPLITS[f in held], suffix) for f in clip.frames}
                labels = clip.labels
                for frame, size in _write_images(clip, {frame: folder / place for frame, place in places.items()}):
                    parts[SPLITS[frame in held]].append((Picture(places[frame], size, stem, frame), labels.at(frame)))
                    done += 1
                    progress.update(done / total, "Writing frames")
            _write_labels(folder, Path(output).absolute(), name, parts)
    return result


def plan_training_set(
    clips: list[Clip], stride: int, validation: float, split: str, everything: bool
) -> tuple[TrainingSet, list[set[int]]]:
    """The counts, and each clip's frames for validation. Nothing is decoded."""
    left_out = choose_frames(clips, stride, everything)
    held_out = validation_frames(clips, validation, split)
    held = sum(map(len, held_out))
    return TrainingSet(sum(len(clip.frames) for clip in clips) - held, held, left_out), held_out


def project_clips(project: Project) -> list[Clip]:
    return [
        Clip(
            video.name,
            LabelFile(project.shown(video.id), pixel_aspect=video.pixel_aspect),
            partial(project.videos.open, video.id),
            is_video=not project.videos.path(video.id).is_dir(),
            others={(frame, person) for frame, boxes in project.boxes(video.id).items() for person in boxes},
            disputed={frame for frame, _ in project.notes(video.id, DISPUTED)},
            done=project.notes(video.id, DONE).keys(),
        )
        for video in project.videos
    ]


def _file_clip(path: StrPath, labels: Poses | StrPath) -> Clip:
    with open_video(path) as media:
        file = LabelFile(poses_for(labels, media), pixel_aspect=media.pixel_aspect)
        return Clip(media.path.resolve().name, file, partial(open_video, path), is_video=not media.path.is_dir())


def _in_one_skeleton(clips: list[Clip]) -> list[Clip]:
    if not clips:
        raise InputError("give a project, or a video with its labels")
    skeleton = clips[0].file.poses.skeleton
    for clip in clips:
        if {*clip.file.poses.skeleton.landmarks} != {*skeleton.landmarks}:
            raise InputError(f"{clip.name} and {clips[0].name} are labelled with different skeletons")
        clip.file = replace(clip.file, poses=to_skeleton(clip.file.poses, skeleton))
    return clips


def _unique_stems(clips: Sequence[Clip]) -> Iterator[str]:
    """Also on disks that ignore letter case."""
    taken: set[str] = set()
    for clip in clips:
        stem = base = re.sub(r"[^\w-]+", "_", Path(clip.name).stem).strip("_-")[:60] or "video"
        number = 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{base}-{number}"
        taken.add(stem.casefold())
        yield stem


def _place(format_name: str, stem: str, frame: int, part: str, suffix: str) -> str:
    if format_name == "deeplabcut":
        return f"labeled-data/{stem}/img{frame:06d}{suffix}"
    return f"images/{part}/{stem}_frame_{frame:06d}{suffix}"


def _write_images(clip: Clip, targets: dict[int, Path]) -> Iterator[tuple[int, tuple[int, int]]]:
    def write(item: tuple[int, np.ndarray]) -> tuple[int, tuple[int, int]]:
        frame, image = item
        target = targets[frame]
        target.parent.mkdir(parents=True, exist_ok=True)
        options = _JPEG if target.suffix == ".jpg" else ()
        target.write_bytes(cv2.imencode(target.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes())
        return frame, (image.shape[1], image.shape[0])

    if targets:
        with clip.open() as media:
            # Runs of near frames are streamed, and the gaps between them are jumped.
            frames = np.array(list(targets))
            runs = np.split(frames, np.flatnonzero(np.diff(frames) > (30 if clip.is_video else 1)) + 1)
            numbered = (pair for run in runs for pair in enumerate(media.frames(run[0], run[-1] + 1), int(run[0])))
            yield from parallel_stream(write, (pair for pair in numbered if pair[0] in targets))


def _joined(items: Sequence[tuple[Picture, Poses]]) -> LabelFile:
    """Frames count the images in natural order, as they do when their folder is opened."""
    numbers = number_pictures([Picture(picture.name) for picture, _ in items])
    parts = [replace(poses, frame=np.full(len(poses), n)) for n, (_, poses) in zip(numbers, items, strict=True)]
    poses = Poses.concatenate(items[0][1].skeleton, parts)
    poses = replace(poses, time=np.full(len(poses), np.nan), confidence=np.full_like(poses.confidence, np.nan))
    return LabelFile(poses, {n: picture for n, (picture, _) in zip(numbers, items, strict=True)}).as_kind("labels")


def _write_labels(folder: Path, final: Path, name: str, parts: dict[str, list[tuple[Picture, Poses]]]) -> None:
    listing = [(p.name, p.video, str(p.number), part) for part, items in parts.items() for p, _ in items]
    write_text(folder / "frames.csv", "".join(map(header_line, [("image", "video", "frame", "split"), *listing])))
    if name == "deeplabcut":
        items = [item for part in parts.values() for item in part]
        everyone = {person: f"individual{person + 1}" for _, poses in items for person in poses.people}
        for stem in {picture.video for picture, _ in items}:
            file = replace(_joined([item for item in items if item[0].video == stem]), people=everyone)
            save_deeplabcut(folder / "labeled-data" / stem / "CollectedData_poseviewer.csv", file)
        return
    for part, items in parts.items():
        if not items:
            continue
        file = _joined(items)
        if name == "yolo":
            yolo.write_labels(folder / "labels" / part, file)
            images = {"train": "images/train", "val": "images/val" if parts["val"] else "images/train"}
            yolo.write_description(folder, file.poses.skeleton, images)
            continue
        # SLEAP finds images by their whole path, and the others in the folder that the user names.
        names = {f: str(final / p.name) if name == "sleap" else p.file_name for f, p in file.pictures.items()}
        file = replace(file, pictures={f: picture._replace(name=names[f]) for f, picture in file.pictures.items()})
        save_labels(folder / f"{part}{FORMATS[name].suffix}", file, name)
