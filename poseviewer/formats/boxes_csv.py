"""Our own boxes CSV: one row for each person in each frame."""

import numpy as np

from poseviewer.body.box import Box
from poseviewer.formats.limits import MAX_COORDINATE
from poseviewer.formats.table import Table
from poseviewer.formats.table_writing import Decimals, header_line, write_table
from poseviewer.labels.boxes import Boxes
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

COLUMNS = ("frame", "person", "x", "y", "width", "height")


def load_boxes(path: StrPath) -> Boxes:
    """A row whose box is blank, or has neither width nor height, says that the person is not in that frame."""
    table = Table.with_columns(path, COLUMNS)
    place = table.columns(COLUMNS)
    rows = table.read(list(place.values()))
    frames, people = (rows.indices(place[title], title).tolist() for title in COLUMNS[:2])
    values = np.stack([rows.numbers[place[title]] for title in COLUMNS[2:]], axis=1)
    given = np.isfinite(values).all(1)
    rows.refuse(~given & np.isfinite(values).any(1), "give all of x, y, width, height, or none of them")
    rows.refuse(values[:, 2:].min(1) < 0, "a box's width and height cannot be below zero")
    rows.refuse((np.abs(values) > MAX_COORDINATE).any(1), f"a value is beyond {MAX_COORDINATE:g}")
    given &= values[:, 2:].max(1) > 0
    boxes: Boxes = {}
    for line, frame, person, box, has_box in zip(rows.line, frames, people, values.tolist(), given, strict=True):
        if person in boxes.get(frame, ()):
            raise InputError(f"line {line}: person {person} already has a box in frame {frame}", path)
        if has_box:
            boxes.setdefault(frame, {})[person] = Box(*box)
    return {frame: dict(sorted(boxes[frame].items())) for frame in sorted(boxes)}


def save_boxes(path: StrPath, boxes: Boxes) -> None:
    rows = sorted((frame, person, *box) for frame, people in boxes.items() for person, box in people.items())
    write_table(path, header_line(COLUMNS), [Decimals(np.array(rows, float).reshape(-1, len(COLUMNS)), 2)])
