import csv
import re

import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.formats import limits, table
from poseviewer.formats.boxes_csv import load_boxes, save_boxes
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.formats.registry import load_poses
from poseviewer.formats.table import Table
from poseviewer.formats.table_writing import Decimals, write_table
from poseviewer.formats.text import MAX_TABLE_BYTES
from poseviewer.labels.poses import Origin, Poses
from poseviewer.support.errors import InputError

HEADER = "frame,person,landmark,x,y\n"


def german(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(text):
    return "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in text.splitlines())


RESAVED = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": german,
    "quoted decimal commas": lambda text: quoted(text).replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "capitals": str.upper,
    "titles in words": lambda text: text.replace("x_mm", "X (mm)").replace("right_hand", "Right Hand"),
    "spaces": lambda text: text.replace(",", " , "),
    "blank rows": lambda text: text.replace("\n", "\n\n,,,,\n  \n"),
    "a title": lambda text: 'Trial 3, "fast; frame, person\n\n' + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "rows in another order": lambda text: "".join([(lines := text.splitlines(True))[0], *lines[:0:-1]]),
    "two files joined": lambda text: text.replace("\n1,0,head", "\n" + text.split("\n")[0] + "\n1,0,head"),
    "whole numbers with decimals": lambda text: re.sub(r"(?m)^(\d+),0,", r"\1.0,0.00,", text),
    "many decimals": lambda text: re.sub(r"\.\d+", lambda digits: digits[0] + "0" * 19, text),
    "notes": lambda text: text.replace("\n1,0,head", "\n# second frame, blurred\n1,0,head"),
    "all at once": lambda text: "\ufeffMy trial;;\r\n;;\r\n" + german(text).title().replace(";", "; "),
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_a_file_saved_again_by_a_spreadsheet_gives_the_same_poses(change, labels, tmp_path, write, assert_same):
    save_landmark_csv(tmp_path / "clean.csv", labels)
    found = load_poses(write(change((tmp_path / "clean.csv").read_text())))
    assert found.skeleton == BODY
    assert_same(found, labels, "frame person time xy xyz visibility origin")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,234;5,678", (1.234, 5.678)),
        ("1.234,5;2.000", (1234.5, 2000)),
        ("1 234,5;-0,5", (1234.5, -0.5)),
        ("1.234;5.5", (1.234, 5.5)),
        ("1,5E+03;−2", (1500, -2)),
    ],
)
def test_the_rest_of_the_file_settles_what_a_mark_means(cells, values, write):
    poses = load_landmark_csv(write(f"{german(HEADER)}0;0;head;{cells}\n"))
    assert tuple(poses.xy[0, 0]) == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (german(HEADER) + "0;0;head;10,5;3\n1;0;head;1.234;3\n", "line 3: 1.234 could mean 1.234 or 1234"),
        (HEADER + '0,0,head,"1,234",3.5\n', "line 2: 1,234 could mean"),
        (HEADER + "0,0,head,10,5,20,5\n", "line 2: there are 7 cells under a header of 5"),
        (HEADER + "\n0,0,head,abc,3\n", "line 3: 'abc' in column 4 is not a number"),
        (HEADER + "0,0,head,1,\n", "line 2: give all of x, y"),
        (HEADER + "0,0,head,1,2\n0,0,Head,3,4\n", "line 3: this frame, person and landmark are also in line 2"),
        (HEADER + "#N/A,0,head,1,2\n", "line 2: frame must be a whole number"),
        (HEADER + "-1,0,head,1,2\n", "line 2: frame must be a whole number"),
        (HEADER + "0,0.5,head,1,2\n", "line 2: person must be a whole number"),
        (HEADER + "0,0,,1,2\n", "line 2: the landmark has no name"),
        (HEADER + '0,0,"head,1,2\n1,0,head,1,2\n', "line 2: a quotation mark is opened"),
        (HEADER + "0,0,head,1,2\n1,0,he", "line 3: the file is cut off"),
        (HEADER + "0,0," + "a" * 2000 + ",1,2\n", "line 2: a cell is longer than the limit"),
        ("frame,person,landmark,x,y,X\n", "two columns named x"),
        ("frame,person,x,y\n", "lacks the column landmark"),
        ("frame,person,landmark,x,y,origin\n0,0,head,1,2,guessed\n", "line 2: origin is 'guessed'"),
        ("frame,person,landmark,x,y,confidence\n0,0,head,1,2,80\n", "line 2: confidence must be from 0 to 1"),
        (HEADER.encode() + "0,0,tête,1,2\n".encode("latin-1"), "line 2 is not UTF-8"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_line(text, message, write):
    path = write(text)
    with pytest.raises(InputError, match=re.escape(message)) as error:
        load_landmark_csv(path)
    assert str(error.value).startswith(str(path))


def test_the_kernel_reads_what_numpy_does(labels, tmp_path, write, monkeypatch, assert_same):
    save_landmark_csv(tmp_path / "clean.csv", labels)
    text, outcomes, regular = (tmp_path / "clean.csv").read_text(), [], table._regular_block
    monkeypatch.setattr(table, "_BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(table, "_COMPILE_FROM", {True: 0, False: 0})
    monkeypatch.setattr(table, "_regular_block", lambda *block: outcomes.append(regular(*block)) or outcomes[-1])
    load_landmark_csv(tmp_path / "clean.csv")
    assert len(outcomes) > 3
    assert all(outcomes)
    for change in RESAVED.values():
        assert_same(load_landmark_csv(write(change(text))), labels, "frame person time xy xyz visibility origin")
    with pytest.raises(InputError, match="line 47: '-x' in column 4"):
        load_landmark_csv(write(text + "9,0,head,-x,2,,,,,,\n"))


def test_numbers_are_read_and_written_as_python_does_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_CHARACTERS", 500)
    random = np.random.default_rng(1)
    values = random.normal(size=(400, 2)) * 10.0 ** random.integers(-6, 9, (400, 2))
    values[::7, 1] = np.nan
    (tmp_path / "a.csv").write_text("a,b\n" + "".join(f"{a!r},{b:.3f}\n" for a, b in values.tolist()))
    rows = Table.with_columns(tmp_path / "a.csv", "ab").read([0, 1])
    np.testing.assert_allclose(rows.numbers[0], values[:, 0], rtol=1e-14)
    np.testing.assert_allclose(rows.numbers[1], values[:, 1], atol=5.1e-4)
    assert rows.line.tolist() == list(range(2, 402))
    write_table(tmp_path / "b.csv", "", [Decimals(values, 3)])
    written = [
        [float(cell or "nan") for cell in row] for row in csv.reader((tmp_path / "b.csv").read_text().splitlines())
    ]
    np.testing.assert_allclose(written, values.round(3), rtol=1e-14)


def test_names_from_a_preset_give_that_preset_even_if_most_are_absent(write):
    poses = load_landmark_csv(write(HEADER + "4,1,left_foot,1,2\n"))
    assert poses.skeleton == BODY
    assert poses.origin[0].tolist() == [Origin.MANUAL * (joint == Joint.LEFT_FOOT) for joint in Joint]
    assert load_landmark_csv(write(HEADER + "0,0,nose,1,2\n")).skeleton == COCO17
    own = load_landmark_csv(write(HEADER + "0,0,tail,1,2\n0,0,L_paw,1,2\n0,0,R_paw,1,2\n")).skeleton
    assert (own.landmarks, own.pairs) == (("tail", "L_paw", "R_paw"), ((1, 2),))
    with pytest.raises(InputError, match=r"line 2: the skeleton Body .* has no landmark 'tail'"):
        load_landmark_csv(write(HEADER + "0,0,tail,1,2\n"), BODY)


def test_rows_added_without_a_time_follow_the_clock_of_the_others(write):
    rows = "0,0,head,1,2,\n2,0,head,1,2,1.01\n3,0,head,1,2,\n4,0,head,1,2,1.02\n4,1,head,1,2,\n8,0,head,1,2,\n"
    poses = load_landmark_csv(write("frame,person,landmark,x,y,time\n" + rows))
    assert poses.seconds() == pytest.approx([1, 1.01, 1.015, 1.02, 1.02, 1.04])


def test_no_cell_starts_a_formula(awkward, tmp_path):
    save_landmark_csv(tmp_path / "a.csv", awkward)
    cells = [cell for row in csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()) for cell in row]
    assert "'=SUM(A1)" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_no_poses_make_a_file_that_reads_back(tmp_path):
    save_landmark_csv(tmp_path / "a.csv", Poses.empty(BODY))
    assert len(load_landmark_csv(tmp_path / "a.csv")) == 0


def test_files_past_the_limits_are_refused(tmp_path, write, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        load_poses(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="1,001 landmarks"):
        load_poses(write(HEADER + "".join(f"0,0,p{i},1,2\n" for i in range(1001))))
    monkeypatch.setattr(limits, "MAX_POINTS", 100)
    with pytest.raises(InputError, match="150 points"):
        load_poses(write(HEADER + "".join(f"{i},0,head,1,2\n" for i in range(10))))


def test_boxes(tmp_path, write):
    boxes = {0: {0: Box(1.5, -2, 30, 40), 2: Box(5, 6, 7, 8.25)}, 9: {1: Box(0, 0, 1, 1)}}
    save_boxes(tmp_path / "boxes.csv", boxes)
    text = (tmp_path / "boxes.csv").read_text()
    assert load_boxes(write(RESAVED["all at once"](text + "3,0,,,,\n4,0,0,0,0,0\n"))) == boxes
    for row, message in (
        ("0,0,1,1,1,1", "already has a box"),
        ("1,0,1,1,-1,1", "below zero"),
        ("1,0,1,1,,1", "give all"),
    ):
        with pytest.raises(InputError, match=f"line 5: .*{message}"):
            load_boxes(write(f"{text}{row}\n"))
