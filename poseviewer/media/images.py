"""Single images and folders of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from poseviewer.media import DEFAULT_FPS
from poseviewer.media.fingerprint import folder_fingerprint
from poseviewer.media.source import MAX_PIXELS, Media, check_picture_size
from poseviewer.support.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".pgm", ".ppm")
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "PPM", "GIF")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts "frame2" before "Frame10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def list_images(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the "._" twins that macOS leaves on other disks."""
    found = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted((p for p in found if not p.is_dir()), key=lambda p: (natural_key(p.stem), p.suffix))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                check_picture_size(*image.size, path)
                yield image
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise InputError(f"the picture is past the limit of {MAX_PIXELS // 10**6} million pixels", path) from None
        except UnidentifiedImageError:
            raise InputError("this is not an image, or its start is damaged", path) from None
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"the image is damaged or cut off ({error})", path) from error


def read_image(path: Path) -> np.ndarray:
    """Upright RGB `uint8`. Transparent parts are laid over white."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":
            # Pillow's own conversion clips these at 255 where it should scale them.
            white = 1.0 if image.mode == "F" else 65535.0
            grey = np.nan_to_num(np.asarray(image, np.float32) * (255 / white)).clip(0, 255).round().astype(np.uint8)
            return np.dstack([grey] * 3)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


class _ImageReader:
    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files

    def read(self, index: int, check: Callable[[], None]) -> np.ndarray:
        check()
        return read_image(self._files[index])

    def close(self) -> None:
        """No file stays open between reads."""


class Images(Media):
    """Each file is a frame. Their sizes may differ."""

    def __init__(self, path: Path, files: Sequence[Path], fps: float | None, cache_bytes: int) -> None:
        super().__init__(path, np.arange(len(files)) / DEFAULT_FPS, fps, cache_bytes)
        self._files = files
        self._sizes: dict[int, tuple[int, int]] = {}
        self.frame_names = tuple(file.name for file in files)
        self.size(0)

    def size(self, index: int = 0) -> tuple[int, int]:
        index = self._checked(index)
        if index not in self._sizes:
            with _opened(self._files[index]) as image:
                # Pillow already reports a TIFF's upright size.
                turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
                self._sizes[index] = (image.height, image.width) if turned else image.size
        return self._sizes[index]

    @cached_property
    def fingerprint(self) -> str:
        return folder_fingerprint(self._files)

    def _open_reader(self) -> _ImageReader:
        return _ImageReader(self._files)
