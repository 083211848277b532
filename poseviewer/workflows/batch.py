"""Many videos in one go: side by side, resumable, and with one bad file stopping no other."""

import json
import logging
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from poseviewer.formats.registry import FORMATS, check_format, save_poses, split_choice
from poseviewer.formats.table_writing import header_line
from poseviewer.formats.text import read_json, write_text
from poseviewer.labels.overview import DOUBTFUL_BELOW
from poseviewer.labels.project import Project
from poseviewer.labels.videos import fingerprint_of
from poseviewer.media.images import list_images
from poseviewer.media.opening import VIDEO_SUFFIXES, open_video
from poseviewer.support.errors import InputError, describe
from poseviewer.support.files import StrPath, check_output
from poseviewer.support.parallel import THREADS
from poseviewer.support.progress import SILENT, Cancelled, Progress
from poseviewer.tracking.histories import doubts
from poseviewer.voting.network import Network
from poseviewer.voting.sources import load_source
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.project_estimating import estimate_in_project, is_estimated
from poseviewer.workflows.result import Estimate
from poseviewer.workflows.room import check_still_camera, save_path

SUMMARY_NAME = "summary.csv"
DONE, SKIPPED, FAILED = "done", "done earlier", "failed"
_RECORDS = ".records"
_ANY_OUTPUT = "*"
# Each video already uses every core. A second fills the gaps of the first, and more would only take memory.
_AT_ONCE = min(THREADS, 2)


@dataclass(frozen=True)
class Outcome:
    """How one video went. `fps` is the rate that its times come from."""

    video: str
    status: str
    model: str = ""
    fps: float | None = None
    frames: int | None = None
    people: int | None = None
    doubtful_percent: float | None = None  # of the frames with someone in them
    frames_a_second: float | None = None
    note: str = ""

    @property
    def cells(self) -> list[str]:
        return ["" if v is None else f"{v:.4g}" if isinstance(v, float) else str(v) for v in asdict(self).values()]


COLUMNS = [field.name for field in fields(Outcome)]
Task = Callable[[Progress], Outcome]


def batch(
    inputs: Sequence[StrPath],
    folder: StrPath,
    *,
    format_name: str = "csv",
    model: StrPath | Sequence[StrPath] = (),
    fps: float | None = None,
    paths: bool = False,
    again: bool = False,
    progress: Progress = SILENT,
    **options: Any,
) -> list[Outcome]:
    """Write each video's poses, and a summary, into `folder`. Inputs are videos, or folders that are searched.

    A video is skipped if it was finished with the same content and settings, unless `again` is set. `paths` adds
    people's paths through the room. Other options are those of `estimate`, as plain values or paths.
    """
    folder = Path(folder)
    format_name = check_format(folder / _ANY_OUTPUT, format_name)
    videos = list(dict.fromkeys(video.absolute() for given in inputs for video in _videos_in(Path(given))))
    if not videos:
        raise InputError("there are no videos here", inputs[0] if inputs else None)
    model = [model] if isinstance(model, str | os.PathLike) else list(model)
    by_silhouette = options.get("method") == "silhouette"
    source = next(iter(model), None) if by_silhouette else load_source(model)
    default = "silhouette" if by_silhouette else "BlazePose" if isinstance(source, Network) else "built-in"
    model_name = " + ".join(Path(path).name for path in model) or default
    settings = _content({"format": format_name, "model": model or default, "fps": fps, "paths": paths, **options})
    (folder / _RECORDS).mkdir(parents=True, exist_ok=True)
    files = [split_choice(path)[0] for path in (*model, options.get("camera"), options.get("prior")) if _is_path(path)]

    def run(video: Path, name: str, progress: Progress) -> Outcome:
        output, record = folder / f"{name}{FORMATS[format_name].suffix}", folder / _RECORDS / f"{name}.json"
        made_from = {"video": fingerprint_of(video), "settings": settings}
        earlier = read_json(record) if record.is_file() else None
        outputs = [output, *[folder / f"{name}.path.csv"] * paths]
        ours = earlier["outputs"] if earlier else []
        for target in outputs:
            if target.exists() and target.name not in ours and not again:
                raise InputError("this file is not from an earlier batch; move it, or replace it with --again", target)
            check_output(target, [*videos, *files])
        if all(map(Path.exists, outputs)) and not again and earlier and earlier["made_from"] == made_from:
            return replace(Outcome(**earlier["outcome"]), status=SKIPPED)
        written = {"outputs": sorted({*ours, *(target.name for target in outputs)})}
        started = time.perf_counter()
        with open_video(video, fps) as media:
            span = options.get("frames") or range(len(media))
            if paths:
                check_still_camera(media, span)
            result = estimate(media, model=source, progress=progress, **options)
            count = len(range(len(media))[span.start : span.stop])
            outcome = _outcome(name, model_name, result, count, media.fps, started)
            # The record comes first, so that a run which is killed here still knows the output for its own.
            write_text(record, json.dumps(written | {"made_from": None}))
            if output.is_dir() and output.name in ours:
                shutil.rmtree(output)
            save_poses(output, result.poses, format_name, media=media, ground=result.ground)
        if paths:
            save_path(outputs[-1], result.poses, result.path())
        write_text(record, json.dumps(written | {"made_from": made_from, "outcome": asdict(outcome)}))
        return outcome

    outcomes = _run_all({name: partial(run, video, name) for name, video in _named(videos).items()}, progress)
    write_text(folder / SUMMARY_NAME, "".join(map(header_line, [COLUMNS, *(each.cells for each in outcomes)])))
    return outcomes


def batch_in_project(
    project: Project, model_name: str, *, again: bool = False, progress: Progress = SILENT, **options: Any
) -> list[Outcome]:
    """Estimate every video of a project that the method has not finished. Options are `estimate_in_project`'s."""

    def run(video: int, progress: Progress) -> Outcome:
        facts, started = project.videos[video], time.perf_counter()
        if not again and is_estimated(project, video, options.get("method", "auto")):
            return Outcome(facts.name, SKIPPED, frames=facts.frames, people=len(project.people(video)))
        result = estimate_in_project(project, video, progress=progress, **options)
        duration = float(project.videos.times(video, np.array([facts.frames - 1]))[0])
        fps = (facts.frames - 1) / duration if duration else None
        return _outcome(facts.name, model_name, result, facts.frames, fps, started)

    names = Counter(video.name for video in project.videos)
    unique = {v.name if names[v.name] == 1 else f"{v.name} ({v.id})": v.id for v in project.videos}
    return _run_all({name: partial(run, video) for name, video in unique.items()}, progress)


def _run_all(tasks: dict[str, Task], progress: Progress) -> list[Outcome]:
    shares, abandoned = dict.fromkeys(tasks, 0.0), Progress()

    def run(name: str) -> Outcome:
        def report(fraction: float, _: str) -> None:
            abandoned.check()
            shares[name] = fraction
            finished = sum(share == 1 for share in shares.values())
            progress.update(sum(shares.values()) / len(shares), f"{finished} of {len(shares)} videos")

        report(0, "")
        try:
            outcome = tasks[name](Progress(report))
        except Cancelled:
            raise
        except (InputError, OSError) as error:
            outcome = Outcome(name, FAILED, note=describe(error))
        except Exception as error:
            logging.getLogger("poseviewer").exception("Unexpected error in %s", name)
            outcome = Outcome(name, FAILED, note=f"unexpected error: {error!r}")
        report(1, "")
        return replace(outcome, video=name)

    with ThreadPoolExecutor(_AT_ONCE, "poseviewer-batch") as pool:
        try:
            return list(pool.map(run, tasks))
        finally:
            # After Ctrl+C the pool would otherwise wait for the videos that are under way.
            abandoned.cancel()


def _outcome(name: str, model: str, result: Estimate, frames: int, fps: float | None, started: float) -> Outcome:
    poses = result.poses
    peopled = len(np.unique(poses.frame))
    doubtful = len(np.unique(poses.frame[(doubts(poses) > 1 - DOUBTFUL_BELOW).any(1)]))
    share = 100 * doubtful / peopled if peopled else None
    speed = frames / (time.perf_counter() - started)
    return Outcome(name, DONE, model, fps, frames, len(poses.people), share, speed, " ".join(result.warnings))


def _videos_in(given: Path) -> Iterator[Path]:
    """A folder with no video anywhere under it, but with images, is one video itself."""
    if not given.is_dir():
        yield given
        return
    found = [
        path
        for path in sorted(given.rglob("*"))
        if path.suffix.lower() in VIDEO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(given).parts)
    ]
    yield from found or ([given] if list_images(given) else [])


def _named(videos: list[Path]) -> dict[str, Path]:
    """Each video's stem, with as many of its folders, and then its ending, as tell it from the others."""

    def spellings(video: Path) -> list[str]:
        folders = video.parent.parts[1:]
        prefixes = ["-".join([*folders[len(folders) - depth :], ""]) for depth in range(len(folders) + 1)]
        return [prefix + name for prefix in prefixes for name in dict.fromkeys([video.stem, video.name])]

    # Windows and macOS do not tell letter cases apart.
    uses = Counter(name.casefold() for video in videos for name in spellings(video))
    uses[Path(SUMMARY_NAME).stem] += 1
    return {
        next((name for name in spellings(video) if uses[name.casefold()] == 1), f"{video.name}-{number}"): video
        for number, video in enumerate(videos)
    }


def _is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and split_choice(value)[0].exists())


def _content(setting: Any) -> Any:
    """A setting as JSON, in which a file stands for its content: a retrained model must not count as the same."""
    if isinstance(setting, dict):
        return {key: _content(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return [_content(value) for value in setting]
    if _is_path(setting):
        path, choice = split_choice(setting)
        return [fingerprint_of(path) or path.name, choice]
    return setting if isinstance(setting, str | int | float | None) else repr(setting)
