"""Labels or motion capture from one format to another."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from poseviewer.formats.companion import companion_of
from poseviewer.formats.label_file import Kind, LabelFile, Size, counted
from poseviewer.formats.matching import match_frames
from poseviewer.formats.recognition import holds_motion_capture
from poseviewer.formats.registry import FORMATS, check_format, describe_media, load_labels, save_labels, split_choice
from poseviewer.formats.text import reading
from poseviewer.labels.remap import to_body
from poseviewer.support.errors import InputError, describe
from poseviewer.support.files import StrPath, check_output
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress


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

    inputs = [media, markers if isinstance(markers, str | Path) else None]

    def convert_file(path: StrPath, target: Path, name: str | None) -> Conversion:
        for written in (target, companion_of(target)):
            check_output(written, [split_choice(path)[0], *inputs])
        name = check_format(target, name)
        file = _with_media(path, media, size, fps) if media else load_labels(path, size=size, markers=markers, fps=fps)
        with reading(path, "a label file"):
            file = _selected(replace(file, size=file.size or size), kind, body, person)
        if len(file.videos) > 1 and name not in ("coco", "deeplabcut", "sleap", "yolo"):
            file = file.noting(f"Its {len(file.videos)} videos' frames are numbered in one row; FILE#VIDEO picks one.")
        notes = save_labels(target, file, name, rate)
        return Conversion([target], [summary(file, target), *file.notes, *notes])

    if not holds_motion_capture(Path(source)):
        return convert_file(source, Path(output), format_name)

    from poseviewer.formats.mocap import mocap_files

    folder, files = Path(output), mocap_files(source)
    # What an earlier run wrote into a folder inside the source is not converted again.
    if Path(source).resolve() in folder.resolve().parents:
        files = [file for file in files if folder.resolve() not in file.resolve().parents]
    inputs += files
    if folder.is_file() or (folder.suffix.lower() in {known.suffix for known in FORMATS.values()} - {""}):
        raise InputError("a folder is converted into a folder; give --format for the files in it", folder)
    name = check_format(folder / "any", format_name or "csv")
    stems = [file.relative_to(source).with_suffix("") for file in files]

    def attempt(number: int) -> Conversion:
        file, stem = files[number], stems[number]
        # 02_05.c3d and 02_05.amc would otherwise have one name.
        target = folder / f"{stem}{'_' + file.suffix[1:] if stems.count(stem) > 1 else ''}{FORMATS[name].suffix}"
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            return convert_file(file, target, name)
        except (InputError, OSError) as error:
            return Conversion(failures=[describe(error)])

    whole = Conversion()
    for part in progress.track(parallel_stream(attempt, range(len(files))), len(files), "Converting"):
        whole.written += part.written
        whole.notes += [" ".join(part.notes)] * bool(part.notes)
        whole.failures += part.failures
    return whole


def summary(file: LabelFile, target: Path) -> str:
    poses = file.poses
    counts = counted(len({*poses.frame.tolist()}), "frame"), counted(len(poses), "pose")
    return f"Wrote {target}: {', '.join(counts)}, {counted(int(poses.exists.sum()), 'point')} ({poses.skeleton.name})."


def _with_media(path: StrPath, media: StrPath, size: Size | None, fps: float | None) -> LabelFile:
    from poseviewer.media.opening import open_video

    with open_video(media, fps) as video, reading(path, "a label file"):
        file = load_labels(path, size=size or video.size(), images=video.path)
        file, _, strays = match_frames(file, video.path.name, len(video), video.frame_names)
        file = replace(file, pictures={}, poses=replace(file.poses, time=video.timestamps[file.poses.frame]))
        left = f"Left out {counted(len(strays), 'picture')} not in {video.path.name}." * bool(strays)
        return describe_media(file, video).noting(left)


def _selected(file: LabelFile, kind: Kind | None, body: bool, person: int | None) -> LabelFile:
    if kind:
        file = file.as_kind(kind)
    elif not file.knows_kind:
        file = file.noting("The file does not say who placed its points; they are written as labels (see --as).")
    return narrowed(replace(file, poses=to_body(file.poses)) if body else file, person)


def narrowed(file: LabelFile, person: int | None) -> LabelFile:
    if person is None:
        return file
    if person not in file.poses.people:
        raise InputError(f"there is no person {person}, only {', '.join(map(str, file.poses.people[:20])) or 'nobody'}")
    return replace(
        file, poses=file.poses.of_person(person), people={p: n for p, n in file.people.items() if p == person}
    )
