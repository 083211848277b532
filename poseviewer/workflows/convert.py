"""Labels or motion capture from one format to another."""

from collections import Counter
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from poseviewer.formats.label_file import Kind, LabelFile, Size, left_out
from poseviewer.formats.matching import check_has_pixels, check_same_size, match_frames
from poseviewer.formats.recognition import MOCAP_SUFFIXES, holds_motion_capture
from poseviewer.formats.registry import (
    FORMATS,
    check_format,
    check_target,
    describe_media,
    load_labels,
    save_labels,
)
from poseviewer.formats.text import reading
from poseviewer.labels.remap import to_body
from poseviewer.support.errors import InputError, describe
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted, listed


@dataclass
class Conversion:
    written: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was written, assumed and left out
    failures: list[str] = field(default_factory=list)  # the files of a folder that could not be converted


def convert(
    source: StrPath,
    output: StrPath,
    format_name: str | None = None,
    *,
    kind: Kind | None = None,
    body: bool = False,
    person: int | None = None,
    media: StrPath | None = None,
    size: Size | None = None,
    markers: Any = None,
    fps: float | None = None,
    rate: float | None = None,
    progress: Progress = SILENT,
) -> Conversion:
    """A folder of motion capture gives a folder, and a file in it that cannot be read does not stop the others.

    `kind` overrides what the file says its points are, and `body` maps them onto the 15 landmarks. `media` is the
    video or folder that the labels are for. `fps` is the input's true rate and `rate` that of C3D, TRC or BVH output.
    """

    inputs = [media, markers if isinstance(markers, str | PathLike) else None]

    def read(path: StrPath) -> LabelFile:
        file = _with_media(path, media, fps) if media else load_labels(path, size=size, markers=markers, fps=fps)
        with reading(path, "a label file"):
            return _selected(replace(file, size=file.size or size), kind, body, person)

    def write(file: LabelFile, target: Path, name: str) -> Conversion:
        if len(file.videos) > 1 and name not in ("coco", "deeplabcut", "sleap", "yolo"):
            file = file.noting(f"Its {len(file.videos)} videos' frames are numbered in one row; FILE#VIDEO picks one.")
        notes = save_labels(target, file, name, rate)
        return Conversion([target], [summary(file, target), *file.notes, *notes])

    if not holds_motion_capture(Path(source)):
        name = check_target(output, format_name, [source, *inputs])
        return write(read(source), Path(output), name)

    name = check_format(Path(output) / "any", format_name or "csv")
    targets = _targets(Path(source), Path(output), FORMATS[name].suffix)

    def attempt(path: Path) -> Conversion:
        target = targets[path]
        try:
            file = read(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            check_target(
                target, name, [*inputs, *(targets if target.suffix in MOCAP_SUFFIXES and target.exists() else ())]
            )
            return write(file, target, name)
        except (InputError, OSError) as error:
            return Conversion(failures=[describe(error)])

    whole = Conversion()
    for part in progress.track(parallel_stream(attempt, targets), len(targets), "Converting"):
        whole.written += part.written
        whole.notes += [" ".join(part.notes)] * bool(part.notes)
        whole.failures += part.failures
    return whole


def _targets(source: Path, folder: Path, suffix: str) -> dict[Path, Path]:
    """Where in `folder` each motion-capture file under `source` goes."""
    from poseviewer.formats.mocap import mocap_files

    if folder.is_file() or (folder.suffix.lower() in {known.suffix for known in FORMATS.values()} - {""}):
        raise InputError("a folder is converted into a folder; give --format for the files in it", folder)
    files = mocap_files(source)
    # What an earlier run wrote into a folder inside the source is not converted again.
    if source.resolve() in folder.resolve().parents:
        files = [file for file in files if folder.resolve() not in file.resolve().parents]
    stems = {file: str(file.relative_to(source).with_suffix("")) for file in files}
    # 02_05.c3d and 02_05.amc would otherwise have one name, and so would Walk and walk where letter case is ignored.
    uses = Counter(stem.casefold() for stem in stems.values())
    return {
        file: folder / f"{stem}{f'_{file.suffix[1:]}' * (uses[stem.casefold()] > 1)}{suffix}"
        for file, stem in stems.items()
    }


def summary(file: LabelFile, target: Path) -> str:
    poses = file.poses
    counts = counted(len({*poses.frame.tolist()}), "frame"), counted(len(poses), "pose")
    return f"Wrote {target}: {', '.join(counts)}, {counted(int(poses.exists.sum()), 'point')} ({poses.skeleton.name})."


def _with_media(path: StrPath, media: StrPath, fps: float | None) -> LabelFile:
    from poseviewer.media.opening import open_video

    with open_video(media, fps) as video, reading(path, "a label file"):
        file = load_labels(path, size=video.size(), images=video.path)
        check_has_pixels(file.poses)
        file, _, strays = match_frames(file, video.path.name, len(video), video.frame_names)
        if not video.path.is_dir():
            check_same_size(file, video.path.name, video.size())
        file = replace(file, pictures={}, poses=replace(file.poses, time=video.timestamps[file.poses.frame]))
        return describe_media(file, video).noting(left_out(len(strays), "picture", f"not in {video.path.name}"))


def _selected(file: LabelFile, kind: Kind | None, body: bool, person: int | None) -> LabelFile:
    if kind:
        file = file.as_kind(kind)
    elif not file.knows_kind:
        file = file.noting("The file does not say who placed its points; they are written as labels.")
    return narrowed(replace(file, poses=to_body(file.poses)) if body else file, person)


def narrowed(file: LabelFile, person: int | None) -> LabelFile:
    if person is None:
        return file
    if person not in file.poses.people:
        raise InputError(f"there is no person {person}, only {listed(file.poses.people) or 'nobody'}")
    return replace(
        file, poses=file.poses.of_person(person), people={p: n for p, n in file.people.items() if p == person}
    )
