"""Track Row Column (.trc), as Motion Analysis and OpenSim write it."""

import numpy as np

from poseviewer.formats.capture.recording import Recording, unit_in_mm
from poseviewer.formats.limits import MAX_INDEX, check_points
from poseviewer.formats.table import Table, column_key
from poseviewer.formats.table_writing import Decimals, write_table
from poseviewer.formats.text import reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath


def load_trc(path: StrPath) -> Recording:
    table = Table(path, lambda keys: {"datarate", "units"} <= {*keys}, "this is not a TRC file: DataRate is missing")
    with reading(path, "a TRC file"):
        facts = dict(zip(map(column_key, table.header), table.next_header(), strict=False))
        titles, axes = table.next_header(), table.next_header()
        names = [title for title in titles[2:] if title]
        if not any(axis.upper().startswith("X") for axis in axes):
            raise InputError("the line of X1, Y1, Z1 under the markers' names is missing")
        check_points(1, len(names))
        # Some programs write columns for markers that have no name.
        table.width = MAX_INDEX
        rows = table.read(range(1, 2 + 3 * len(names)))
        time, *columns = rows.numbers.values()
        if len(time) < int(facts.get("numframes") or 0) - 1:
            raise InputError(f"it is cut off: it holds {len(time)} frames, and NumFrames is {facts['numframes']}")
        points = np.reshape(columns, (len(names), 3, len(time))).transpose(2, 0, 1)
        fps = float(facts["datarate"].replace(",", "."))
        return Recording(names, points, fps, unit_in_mm(facts["units"]), time=_clock(time, fps))


def _clock(time: np.ndarray, fps: float) -> np.ndarray | None:
    """The times are often rounded to milliseconds, so where they agree with the rate, the rate is used."""
    if not len(time) or not np.isfinite(time).all():
        return None
    even = time[0] + np.arange(len(time)) / fps
    return time if np.abs(time - even).max() > 0.002 and (np.diff(time) > 0).all() else even


def save_trc(path: StrPath, recording: Recording) -> None:
    """The points are in millimetres. Gaps are blank."""
    frames, markers, _ = recording.points.shape
    rate = f"{recording.fps:.10g}"
    time = np.arange(frames) / recording.fps if recording.time is None else recording.time
    lines: list[list[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", "poseviewer.trc"],
        ["DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames"],
        [rate, rate, frames, markers, "mm", rate, 1, frames],
        ["Frame#", "Time", *(f"{name}\t\t" for name in recording.names)],
        ["", "", *(f"{axis}{number + 1}" for number in range(markers) for axis in "XYZ")],
        [],
    ]
    header = "".join("\t".join(map(str, line)) + "\n" for line in lines)
    columns = [Decimals(np.arange(frames) + 1), Decimals(time, 6), Decimals(recording.points.reshape(frames, -1), 2)]
    write_table(path, header, columns, "\t")
