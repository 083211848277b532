"""Formats that are folders: listing their files, and writing them whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output


def files_of(path: StrPath, suffix: str, deep: bool = False) -> list[Path]:
    """The file itself, or a folder's files of one kind."""
    folder = Path(path)
    if not folder.is_dir():
        return [folder]
    found = folder.rglob("*") if deep else folder.iterdir()
    files = sorted(file for file in found if file.suffix.lower() == suffix and not file.name.startswith("."))
    if not files:
        raise InputError(f"the folder holds no {suffix} files", path)
    return files


def check_new_folder(path: StrPath) -> None:
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        raise InputError("this is written as a folder, which must be new or empty", path)


@contextmanager
def new_folder(path: StrPath) -> Iterator[Path]:
    """Yield an empty folder, which becomes `path` only if the block succeeds."""
    check_new_folder(path)
    with atomic_output(Path(path).absolute()) as draft:
        draft.mkdir()
        yield draft
        if Path(path).exists():
            Path(path).rmdir()
