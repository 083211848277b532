"""Reading the user's motion capture in the background, asking them to map the marker sets that are unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from poseviewer.formats.mocap import MarkerMap, Motion, UnmappedMarkers, load_mocap, mocap_files
from poseviewer.gui.exchange.markers import ask_for_markers
from poseviewer.gui.state import AppState
from poseviewer.support.errors import InputError, describe
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import Progress


@dataclass
class Reading:
    motions: list[Motion] = field(default_factory=list)
    failures: list[InputError | OSError] = field(default_factory=list)

    @property
    def skipped(self) -> list[str]:
        return [describe(error) for error in self.failures]


def read_motions(owner: QWidget, state: AppState, paths: Sequence[Path], done: Callable[[Reading], object]) -> None:
    """Files and folders. One answer serves all files with the same markers; those left unmapped count as failures."""
    reading = Reading()
    unmapped: dict[tuple[str, ...], list[tuple[Path, UnmappedMarkers]]] = {}

    def read(sources: Sequence[Path], markers: MarkerMap | None, progress: Progress) -> None:
        files = [file for source in sources for file in mocap_files(source)]
        results = parallel_stream(partial(_attempt, markers=markers), files)
        for file, result in zip(files, progress.track(results, len(files)), strict=True):
            if isinstance(result, Motion):
                reading.motions.append(result)
            elif isinstance(result, UnmappedMarkers) and markers is None:
                unmapped.setdefault(tuple(result.markers), []).append((file, result))
            else:
                reading.failures.append(result)

    def start(sources: Sequence[Path], markers: MarkerMap | None) -> None:
        state.jobs.start(reading_job, partial(read, sources, markers), ask_next, title="Reading motion capture")

    def ask_next(_: None) -> None:
        while unmapped:
            files, errors = zip(*unmapped.pop(next(iter(unmapped))), strict=True)
            if markers := ask_for_markers(owner, errors[0]):
                start(files, markers)
                return
            reading.failures += errors
        done(reading)

    reading_job = object()
    start(paths, None)


def _attempt(file: Path, markers: MarkerMap | None) -> Motion | InputError | OSError:
    try:
        return load_mocap(file, markers)
    except (InputError, OSError) as error:
        return error
