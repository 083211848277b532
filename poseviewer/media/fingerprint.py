"""Recognise a video or a folder of images after it has been moved or renamed, without reading all of it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

# Projects store fingerprints, so these numbers must never change.
_SAMPLES = 16
_SAMPLE_BYTES = 2**14
_DIGITS = 32


def file_fingerprint(path: Path) -> str:
    """A hash of the size and of evenly spaced samples, from the first bytes to the last."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:_DIGITS]


def folder_fingerprint(files: Sequence[Path]) -> str:
    """A hash of every file's size, in order, and of the fingerprints of evenly spaced files."""
    sizes = [str(file.stat().st_size) for file in files]
    samples = [file_fingerprint(files[(len(files) - 1) * sample // (_SAMPLES - 1)]) for sample in range(_SAMPLES)]
    return hashlib.sha256(" ".join(sizes + samples).encode()).hexdigest()[:_DIGITS]
