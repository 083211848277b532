"""Open whatever a user calls a video."""

import errno
from pathlib import Path

from poseviewer.media.images import IMAGE_SUFFIXES, Images, list_images
from poseviewer.media.source import CACHE_BYTES, Media
from poseviewer.media.video import Video
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

# For file dialogs and searches. A file with any other ending is still tried as a video.
VIDEO_SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv", ".flv", ".3gp",
    ".gif",
)  # fmt: skip


def open_video(
    path: StrPath, fps: float | None = None, *, salvage: bool = False, cache_bytes: int = CACHE_BYTES
) -> Media:
    """Open a video, an image, or a folder of images in natural order.

    `fps` is the true capture rate, where the file's own times are wrong. `salvage` opens what is left of a cut-off
    video and shows damaged frames as well as they can be, where the default is an error.
    """
    path = Path(path)
    if path.is_dir():
        files = list_images(path)
        if not files:
            raise InputError(f"the folder holds no images ({', '.join(IMAGE_SUFFIXES)})", path)
        return Images(path, files, fps, cache_bytes)
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(path))
    if not path.is_file():
        raise InputError("this is neither a file nor a folder", path)
    if not path.stat().st_size:
        raise InputError("the file is empty", path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return Images(path, [path], fps, cache_bytes)
    if path.suffix.lower() in (".heic", ".heif"):
        raise InputError("HEIC photos cannot be read; export it as JPEG", path)
    return Video(path, fps, cache_bytes, salvage)
