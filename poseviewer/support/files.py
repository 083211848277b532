"""Output that is written whole or not at all, and never over an input."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from poseviewer.support.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_output(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which becomes `path` only if the block succeeds."""
    target = Path(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "The folder does not exist", str(target.parent))
    # Not tempfile's: on Windows its folders pass on owner-only rights, and it retries for ever where it may not write.
    folder = target.with_name(f".poseviewer-{uuid.uuid4().hex[:12]}")
    folder.mkdir()
    try:
        yield folder / target.name
        (folder / target.name).replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_output(output: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any long work, an output that is one of the inputs or cannot be written."""
    target = Path(output)
    if target.exists() and any(p is not None and Path(p).exists() and target.samefile(p) for p in inputs):
        raise InputError("this is also an input, and inputs are never overwritten", target)
    if not target.parent.is_dir():
        raise InputError("its folder does not exist", target)
    if not os.access(target.parent, os.W_OK):
        raise InputError("its folder is read-only", target)


def check_size(path: StrPath, limit_bytes: int) -> None:
    if Path(path).stat().st_size > limit_bytes:
        raise InputError(f"the file is larger than the limit of {limit_bytes // 2**20} MB", path)
