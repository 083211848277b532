"""Motion capture of any format as poses of the body."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.body.mapping import map_points
from poseviewer.body.naming import plain_name
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.formats.capture import cleaning
from poseviewer.formats.capture.marker_names import MARKER_NAMES
from poseviewer.formats.capture.markers import marker_landmarks
from poseviewer.formats.capture.recording import Recording
from poseviewer.formats.capture.rigs import RIG_NAMES, rig_landmarks
from poseviewer.formats.capture.subjects import find_subjects, label_key
from poseviewer.formats.limits import MAX_COORDINATE
from poseviewer.formats.recognition import MOCAP_SUFFIXES
from poseviewer.formats.table import Table
from poseviewer.formats.text import reading
from poseviewer.labels.poses import Poses
from poseviewer.support.errors import InputError, describe
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted, listed

_LOADERS = {".c3d": "c3d:load_c3d", ".bvh": "bvh:load_bvh", ".trc": "trc:load_trc", ".amc": "asf_amc:load_amc"}

# landmark -> the markers whose middle it is
MarkerMap = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Motion:
    """`poses` have `xyz` in millimetres with y down, and no rows for frames that are empty or were dropped."""

    path: Path
    poses: Poses
    fps: float
    frames: int
    dropped: int  # poses that were implausible
    missing: tuple[str, ...]  # landmarks that have no marker
    rotation: np.ndarray  # `xyz @ rotation` is in the file's own axes again
    notes: tuple[str, ...]  # what was assumed, corrected or left out


class UnmappedMarkers(InputError):
    """The markers' names do not tell where the joints are. A `MarkerMap` can."""

    def __init__(self, path: StrPath, markers: list[str], missing: Sequence[str]) -> None:
        self.markers, self.missing = markers, tuple(missing)
        lacking = "any landmark" if len(missing) == len(BODY) else ", ".join(missing)
        super().__init__(
            f"this is not a whole body in a known marker set: there is no marker for {lacking}. "
            f"Map its markers ({listed(markers, 8)}) to landmarks with --markers",
            path,
        )


def load_recording(path: StrPath) -> Recording:
    suffix = Path(path).suffix.lower()
    if suffix == ".asf":
        raise InputError("an ASF file is only a skeleton; open an AMC file beside it", path)
    if suffix not in _LOADERS:
        raise InputError(f"motion capture must end in one of {', '.join(MOCAP_SUFFIXES)}", path)
    return resolve_name(f"poseviewer.formats.capture.{_LOADERS[suffix]}")(path)


def load_mocap(path: StrPath, markers: MarkerMap | StrPath | None = None, fps: float | None = None) -> Motion:
    """`markers`, or a CSV of them, overrides the landmarks that it names. `fps` overrides the file's rate."""
    chosen = load_marker_map(markers)
    with np.errstate(all="ignore"):
        recording = load_recording(path)
        with reading(path, "motion capture"):
            return _motion(Path(path), recording, chosen, fps)


def load_mocap_files(
    paths: Iterable[StrPath],
    markers: MarkerMap | StrPath | None = None,
    fps: float | None = None,
    progress: Progress = SILENT,
) -> tuple[list[Motion], list[str]]:
    """Every file that can be read, and a line with the cause for each that cannot. Folders are searched in depth."""
    chosen = load_marker_map(markers)

    def attempt(file: Path) -> Motion | str:
        try:
            return load_mocap(file, chosen, fps)
        except (InputError, OSError) as error:
            return describe(error)

    files = [file for path in paths for file in mocap_files(path)]
    results = list(progress.track(parallel_stream(attempt, files), len(files), "Reading motion capture"))
    return [r for r in results if isinstance(r, Motion)], [r for r in results if isinstance(r, str)]


def mocap_files(path: StrPath) -> list[Path]:
    if not Path(path).is_dir():
        return [Path(path)]
    return sorted(f for f in Path(path).rglob("*") if f.suffix.lower() in _LOADERS and not f.name.startswith("."))


def load_marker_map(source: MarkerMap | StrPath | None) -> MarkerMap:
    """A file is a CSV with the columns `landmark` and `marker`, and a row for each marker."""
    if source is None or isinstance(source, Mapping):
        return source or {}
    table = Table.with_columns(source, ("landmark", "marker"))
    rows = table.read([], list(table.columns(("landmark", "marker")).values()))
    landmarks, markers = ([names.values[code] for code in names.codes] for names in rows.names.values())
    chosen: dict[str, list[str]] = {}
    for landmark, marker in zip(landmarks, markers, strict=True):
        if marker:
            chosen.setdefault(landmark, []).append(marker)
    return chosen


def _motion(path: Path, recording: Recording, chosen: MarkerMap, fps: float | None) -> Motion:
    rate = fps or recording.fps
    points = recording.points
    lost = ~(np.abs(points) < MAX_COORDINATE).all(-1)
    if not recording.is_rig:
        # Some systems write a hidden marker as the origin.
        lost |= ~points.any(-1)
    points = cleaning.bridge_gaps(np.where(lost[..., None], np.nan, points), rate) if lost.any() else points
    people = _people(recording, points, chosen)
    xyz, unit_mm = np.stack([xyz for xyz, _ in people]), people[0][1]

    present = np.isfinite(xyz[..., 0]).any(1)
    missing = [name for name, seen in zip(BODY.landmarks, present.any(0), strict=True) if not seen]
    limbs = present[:, [Joint.RIGHT_KNEE, Joint.LEFT_KNEE]].all(1) | present[
        :, [Joint.RIGHT_ELBOW, Joint.LEFT_ELBOW]
    ].all(1)
    usable = present.any(1) if chosen else present[:, ROOT] & limbs
    if not usable.any():
        raise UnmappedMarkers(path, recording.names, missing)
    xyz = xyz[usable]
    rotation = cleaning.turn_y_down(cleaning.find_up(xyz.reshape(-1, len(BODY), 3), recording.usual_up))
    glitches = np.stack([cleaning.implausible_frames(person, rate) for person in xyz])
    frame, person = np.nonzero((np.isfinite(xyz[..., 0]).any(-1) & ~glitches).T)
    if not len(frame):
        raise InputError("no frame holds a plausible pose")
    time = frame / rate if fps or recording.time is None else recording.time[frame]
    poses = Poses.create(BODY, frame, person, xyz=xyz[person, frame] @ rotation.T, time=time)

    dropped = int(glitches.sum())
    notes = {
        f"No marker for {', '.join(missing)}.": missing,
        f"Dropped {counted(dropped, 'implausible frame')}.": dropped,
        f"One unit was taken to be {unit_mm:.4g} mm, from the size of the body.": unit_mm != recording.unit_mm,
        f"The file states no rate; {rate:g} frames a second were assumed.": not (fps or recording.states_rate),
    }
    kept = tuple(note for note, applies in notes.items() if applies)
    return Motion(path, poses, rate, len(points), dropped, tuple(missing), rotation, kept)


def _people(recording: Recording, points: np.ndarray, chosen: MarkerMap) -> list[tuple[np.ndarray, float]]:
    """Each person's poses (frames, 15, 3) in millimetres, and the unit that gave those."""
    stated = recording.unit_mm
    found: list[tuple[dict[str, np.ndarray], float | None]] = []
    if recording.is_rig:
        found = [(rig_landmarks(points, roles), None) for roles in find_subjects(recording.names, RIG_NAMES).values()]
    elif keypoints := _keypoints(recording.names, points):
        found = [(paths, cleaning.marker_unit(np.stack(list(paths.values()), 1), stated)) for paths in keypoints]
    else:
        for roles in find_subjects(recording.names, MARKER_NAMES).values():
            scale = cleaning.marker_unit(points[:, [columns[0] for columns in roles.values()]], stated)
            found.append(
                ({name: path / scale for name, path in marker_landmarks(points * scale, roles).items()}, scale)
            )
    if chosen:
        own = _chosen_landmarks(recording.names, points, chosen)
        known, unit_mm = found[0] if found else ({}, None)
        found = [(known | own, unit_mm)]
    people = []
    for paths, unit_mm in found or [({}, stated)]:
        xyz = np.stack([paths.get(name, np.full((len(points), 3), np.nan)) for name in BODY.landmarks], 1)
        for middle, left in ((ROOT, Joint.LEFT_HIP), (Joint.UPPER_SPINE, Joint.LEFT_SHOULDER)):
            if np.isnan(xyz[:, middle]).all():
                xyz[:, middle] = (xyz[:, left] + xyz[:, BODY.mirror[left]]) / 2
        scale = unit_mm or (cleaning.rig_unit if recording.is_rig else cleaning.marker_unit)(xyz, stated)
        people.append((xyz * scale, scale))
    return people


def _keypoints(names: list[str], points: np.ndarray) -> list[dict[str, np.ndarray]]:
    """Markerless systems, and our own exports, give joint centres under the names that detectors use."""
    people: dict[str, dict[str, int]] = {}
    for column, label in enumerate(names):
        prefix, _, name = label.rpartition(":")
        people.setdefault(prefix, {}).setdefault(plain_name(name), column)
    found = []
    for columns in people.values():
        has_spine = columns.keys() & {"neck", "nose", "upperspine", "lowerspine"}
        if has_spine and {"left_hip", "right_hip", "left_knee", "right_knee"} <= columns.keys():
            xyz = map_points(points[:, list(columns.values())], skeleton_from_file("Keypoints", list(columns)))
            found.append(dict(zip(BODY.landmarks, np.moveaxis(xyz, 1, 0), strict=True)))
    return found


def _chosen_landmarks(names: list[str], points: np.ndarray, chosen: MarkerMap) -> dict[str, np.ndarray]:
    spellings = (lambda name: label_key(name.rpartition(":")[2]), label_key, str)
    columns = {spell(name): column for spell in spellings for column, name in reversed(list(enumerate(names)))}
    landmarks = {plain_name(name): name for name in BODY.landmarks}
    paths = {}
    for title, markers in chosen.items():
        landmark = landmarks.get(plain_name(title).replace("wrist", "hand").replace("ankle", "foot"))
        if landmark is None:
            raise InputError(f"the marker map names {title!r}, which is none of {', '.join(BODY.landmarks)}")
        wanted = [markers] if isinstance(markers, str) else markers
        found = [columns.get(marker, columns.get(label_key(marker), -1)) for marker in wanted]
        if -1 in found:
            raise InputError(f"it has no marker {wanted[found.index(-1)]!r}, which the marker map gives for {landmark}")
        if found:
            paths[landmark] = points[:, found].mean(1)
    return paths
