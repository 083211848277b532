"""The files that a path stands for when it is read, so that none of them is overwritten."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from poseviewer.formats.companion import companion_of
from poseviewer.formats.recognition import recognise
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, check_output

_YAML = (".yaml", ".yml")


def split_choice(path: StrPath) -> tuple[Path, str]:
    """The file, and what follows a # that is not part of its name."""
    if "#" in Path(path).name and not Path(path).exists():
        name, _, choice = str(path).rpartition("#")
        return Path(name), choice
    return Path(path), ""


def protect_inputs(output: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """As `check_output`, for the output's companion too, and for the files that are read along with an input."""
    paths = [split_choice(path)[0] for path in inputs if path is not None]
    check_output(output, paths)
    for target in filter(Path.is_file, (Path(output), companion_of(Path(output)))):
        check_output(target, (file for path in paths for file in _read_with(path, target.resolve())))


def _read_with(path: Path, target: Path) -> Iterator[Path]:
    """`path` and its companion, and `target` if reading `path` may read it."""
    if not path.exists():
        return
    yield from (path, companion_of(path))
    # A YOLO data set is opened by its YAML, and an AMC file needs the ASF beside it.
    folder = path.parent / "labels" if path.suffix.lower() in _YAML else path
    if (target.is_relative_to(folder.resolve()) and _is_read_from_folders(target)) or (
        (path.suffix.lower(), target.suffix.lower()) == (".amc", ".asf") and target.parent.samefile(path.parent)
    ):
        yield target


def _is_read_from_folders(file: Path) -> bool:
    from poseviewer.media.images import IMAGE_SUFFIXES

    if file.suffix.lower() == ".json":
        with suppress(InputError):
            return recognise(file)[0] in ("openpose", "labelme")
    return file.suffix.lower() in (*IMAGE_SUFFIXES, *_YAML, ".txt")
