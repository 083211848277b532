"""Which format a file is in."""

import re
from pathlib import Path
from typing import Any

from poseviewer.formats.folders import files_of
from poseviewer.formats.text import read_json
from poseviewer.support.errors import InputError

LABEL_SUFFIXES = (".csv", ".tsv", ".json", ".xml", ".slp", ".txt", ".yaml", ".yml")
MOCAP_SUFFIXES = (".c3d", ".bvh", ".trc", ".amc")

_BY_ENDING = {".slp": "sleap", ".yaml": "yolo", ".yml": "yolo"} | dict.fromkeys((*MOCAP_SUFFIXES, ".asf"), "mocap")
_BY_CONTENT = {
    "json": rb"\A\W{0,3}\s*(\{\s*[\"}]|\[\s*[{\]])",
    "cvat": rb"\A\W{0,3}\s*<[?!a]",
    "csv": rb"(?i)\bperson\b[^\r\n]{0,200}\blandmark\b",
    "deeplabcut": rb"(?i)(\A|[\r\n])[^\w\r\n]*scorer[\"\s]*[,;\t|]",
    "sleap-csv": rb"(?i)\bframe[_ ]idx\b",
    "yolo": rb"\A\W{0,3}\s*\d+(\.0*)?([ \t]+[-\d.eE]+){4}",
}
_HDF5 = b"\x89HDF"


def recognise(path: Path) -> tuple[str, Any]:
    """The format's name and, for a single JSON file, what it holds, so that it is parsed only once."""
    if path.is_dir():
        if (path / "labels").is_dir() or (not any(path.glob("*.json")) and any(path.glob("*.txt"))):
            return "yolo", None
        if not any(file.suffix.lower() == ".json" for file in path.iterdir()):
            raise InputError("the folder holds no OpenPose, LabelMe or YOLO labels", path)
        first = files_of(path, ".json")[0]
        if (name := _json_format(read_json(first), first)) not in ("openpose", "labelme"):
            raise InputError(f"a folder must hold OpenPose, LabelMe or YOLO files; open {first.name} itself", path)
        return name, None
    with path.open("rb") as file:
        head = file.read(2**16)
    if path.suffix.lower() in _BY_ENDING:
        return _BY_ENDING[path.suffix.lower()], None
    if path.suffix.lower() == ".pvproj":
        raise InputError("this is a project; `poseviewer export` writes its poses to a file", path)
    if path.suffix.lower() not in LABEL_SUFFIXES and _is_media(path):
        raise InputError("this is a video or an image, where a file of labels is needed", path)
    if head.startswith(_HDF5):
        raise InputError("HDF5 files are not read; export it as CSV, or open SLEAP's .slp file", path)
    if head.startswith(b"PK\x03\x04"):
        raise InputError("this is an archive or a workbook; unpack it, or save it as CSV", path)
    by_ending = {".json": "json", ".xml": "cvat"}.get(path.suffix.lower(), "csv")
    name = next((name for name, pattern in _BY_CONTENT.items() if re.search(pattern, head[:8192])), by_ending)
    if name != "json":
        return name, None
    document = read_json(path)
    return _json_format(document, path), document


def _is_media(path: Path) -> bool:
    from poseviewer.media.opening import IMAGE_SUFFIXES, VIDEO_SUFFIXES

    return path.suffix.lower() in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)


def _json_format(document: Any, path: Path) -> str:
    record = document[0] if isinstance(document, list) and document else document
    marks = {"annotations": "coco", "people": "openpose", "shapes": "labelme", "joints": "mpii", "joint_self": "mpii"}
    for key, name in (marks | {"keypoints": "coco"}).items():
        if isinstance(record, dict) and key in record:
            return name
    raise InputError("this JSON is not COCO keypoints, OpenPose, MPII or LabelMe", path)


def holds_poses(path: Path) -> bool:
    """By the ending, or for a folder by its having label files and no images."""
    from poseviewer.media.images import list_images

    if not path.is_dir():
        return path.suffix.lower() in (*LABEL_SUFFIXES, *MOCAP_SUFFIXES)
    return not list_images(path) and any(file.suffix.lower() in LABEL_SUFFIXES for file in path.iterdir())


def holds_motion_capture(path: Path) -> bool:
    """Whether this is a folder with such files in or under it."""
    return path.is_dir() and any(file.suffix.lower() in MOCAP_SUFFIXES for file in path.rglob("*"))
