"""Poses that wait on disk, so that a video of any length takes the same memory."""

import tempfile
import weakref

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.poses import COLUMNS, Poses

_MOST_IN_MEMORY = 2**23  # bytes of each column


class Spool:
    """Takes tables in the order of their frames."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._empty, self._rows = Poses.empty(skeleton), 0
        self._files = {name: tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY) for name in COLUMNS}  # noqa: SIM115
        for file in self._files.values():
            weakref.finalize(self, file.close)

    def __len__(self) -> int:
        return self._rows

    def add(self, poses: Poses) -> None:
        for name, file in self._files.items():
            file.seek(0, 2)
            file.write(getattr(poses, name).astype(getattr(self._empty, name).dtype).tobytes())
        self._rows += len(poses)

    def poses(self) -> Poses:
        """All so far. Large columns are mapped, so the system reads them in and lets them go as they are used."""
        return Poses(self._empty.skeleton, *map(self._column, COLUMNS))

    def _column(self, name: str) -> np.ndarray:
        file, like = self._files[name], getattr(self._empty, name)
        shape, size = (self._rows, *like.shape[1:]), file.seek(0, 2)
        if size > _MOST_IN_MEMORY:
            return np.asarray(np.memmap(file, like.dtype, "c", shape=shape))
        file.seek(0)
        return np.frombuffer(file.read(), like.dtype).reshape(shape).copy()
