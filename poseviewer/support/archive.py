"""Model and prior files: a zip of NumPy arrays and one JSON header. Nothing is ever unpickled."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output

MAX_UNPACKED_BYTES = 4 * 2**30
_HEADER = "header.json"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, TokenError, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError,
    AttributeError, MemoryError,
)  # fmt: skip

# Nested dictionaries whose leaves are arrays or JSON values.
Tree = dict[str, Any]


def save_archive(path: StrPath, kind: str, version: int, tree: Mapping[str, Any]) -> None:
    """Write `tree`. The same tree always gives the same bytes."""
    arrays: list[np.ndarray] = []

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"cannot store {type(value).__name__}")
        arrays.append(value)
        return {"$array": f"{len(arrays) - 1}.npy"}

    header = json.dumps({"kind": kind, "version": version, "content": tree}, default=set_aside)
    with atomic_output(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(header.encode())
        for index, array in enumerate(arrays):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def read_archive(path: StrPath, kind: str, version: int) -> Iterator[Tree]:
    """Yield the stored tree. Whatever the block finds missing or malformed in it is reported as damage."""
    file = Path(path).open("rb")  # noqa: SIM115 (a missing file is not a damaged one)
    try:
        with file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB", path)
            text = archive.read(_HEADER)
            header = json.loads(text)
            if header["kind"] != kind:
                raise InputError(f"this is a {header['kind']} file, not a {kind} file", path)
            if header["version"] > version:
                raise InputError("it was written by a newer poseviewer; update to open it", path)

            def fetch(node: Tree) -> object:
                if "$array" not in node:
                    return node
                with archive.open(node["$array"]) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            tree = json.loads(text, object_hook=fetch)["content"]
        yield tree
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"this is not a {kind} file, or it is damaged ({error})", path) from error
